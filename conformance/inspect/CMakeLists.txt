ptspec_part(inspect
  PUBLIC ptspec_features
  PRIVATE ptspec_support nlohmann_json::nlohmann_json)
if(PTSPEC_TESTS)
  ptspec_python_test(command_test.py LABELS torch)
endif()
