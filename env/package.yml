# The tools that make the wheel.
channels: [conda-forge, nodefaults]
dependencies:
  - auditwheel=6
  - patchelf
  - pip
  - python=3.13
  - python-build=1
  - scikit-build-core=1.1
  - wheel
