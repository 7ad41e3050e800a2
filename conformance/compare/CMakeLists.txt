ptspec_part(compare PUBLIC ptspec_support)
if(PTSPEC_TESTS)
  ptspec_python_test(diff_test.py LABELS torch)
endif()
