# The compiler and the C++ libraries. They come from one source so that they share an ABI.
channels: [conda-forge, nodefaults]
dependencies:
  - cxx-compiler=2.0.0
  - sysroot_linux-64=2.28 # The oldest glibc that the packages run on. A newer one also asks for x86-64-v2.
  - cmake=4.4
  - ninja=1.13
  - benchmark=1.9
  - cli11=2.7
  - fmt=12
  - gtest=1.17
  - libdeflate=1.26
  - libopenssl-static=3 # The tool takes only SHA-256 of it. The shared one would add 2 MB to the archive.
  - libzip=1.12.1
  - nlohmann_json=3.12
  - openssl=3
  - rapidcheck=2023.4.13
  - zlib=1.3
