channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch=2.1.2=cpu*
  - numpy=1
