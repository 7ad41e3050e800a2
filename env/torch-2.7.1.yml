channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.7.1=cpu*
  - numpy=2
