channels: [conda-forge, nodefaults]
dependencies:
  - python=3.9
  - pytorch=1.9.0=cpu*
  - numpy=1
