ptspec_part(support PUBLIC ptspec::reference fmt::fmt nlohmann_json::nlohmann_json PRIVATE ptspec::crypto)

if(PTSPEC_TESTS)
  ptspec_python_test(layers_test.py)
endif()
