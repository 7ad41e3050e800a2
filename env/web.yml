# What builds the page. emscripten brings Node.js, which also runs the linters of the JavaScript.
channels: [conda-forge, nodefaults]
dependencies:
  - emscripten=4.0.9
  - cmake=4.4
  - ninja=1.13
  - esbuild=0.28
  - fmt=12
  - nlohmann_json=3.12
