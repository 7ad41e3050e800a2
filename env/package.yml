# What ./run package needs beside the compiler: OpenSSL as a static library, and the wheel's tools.
channels: [conda-forge, nodefaults]
dependencies:
  - auditwheel=6
  - libopenssl-static=3.6
  - patchelf
  - pip
  - python=3.13
  - python-build=1
  - scikit-build-core=1.1
  - wheel
