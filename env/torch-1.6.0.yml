channels: [conda-forge, nodefaults]
dependencies:
  - python=3.8
  - pytorch=1.6.0=cpu*
  - numpy=1
