channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch=2.4.1=cpu*
  - numpy=2
