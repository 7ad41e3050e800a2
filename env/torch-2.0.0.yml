channels: [conda-forge, nodefaults]
dependencies:
  - python=3.10
  - pytorch=2.0.0=cpu*
  - numpy=1
