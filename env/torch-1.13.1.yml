channels: [conda-forge, nodefaults]
dependencies:
  - python=3.10
  - pytorch=1.13.1=cpu*
  - numpy=1
