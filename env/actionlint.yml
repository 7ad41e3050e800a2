# The linter of the GitHub action.
channels: [conda-forge, nodefaults]
dependencies:
  - actionlint=1.7
