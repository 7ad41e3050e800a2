ptspec_part(description PUBLIC ptspec_support)
if(PTSPEC_TESTS)
  ptspec_python_test(typed_test.py LABELS torch)
endif()
