channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.8.0=cpu*
  - numpy=2
