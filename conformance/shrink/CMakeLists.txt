ptspec_part(shrink
  PUBLIC ptspec_features ptspec_random
  PRIVATE ptspec_check ptspec_description ptspec_support ptspec::libdeflate fmt::fmt)

if(PTSPEC_TESTS)
  ptspec_python_test(tests/command_test.py)
  ptspec_python_test(tests/private_test.py LABELS torch)
endif()
