channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch=2.6.0=cpu*
  - numpy=2
