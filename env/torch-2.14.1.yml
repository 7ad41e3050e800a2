# The default oracle. The tests written in Python run here too, hence the last four.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu*
  - numpy=2
  - cloudpickle=3
  - dill=0.4
  - jsonschema=4
  - selenium=4
