# Linters, sanitizers and libFuzzer. clang-tidy needs a clangxx of its own major version.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-tools=22.1
  - clangxx=22.1
  - compiler-rt=22.1
  - llvm-tools=22.1
  - mypy=2.3
  - ruff=0.16
  - shellcheck=0.11
