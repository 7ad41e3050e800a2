# The default oracle. The tests written in Python run here too, hence jsonschema.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu*
  - numpy=2
  - jsonschema=4
