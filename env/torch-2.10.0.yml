channels: [conda-forge, nodefaults]
dependencies:
  - python=3.14
  - pytorch=2.10.0=cpu*
  - numpy=2
