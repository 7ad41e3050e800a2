# cmake/Install.cmake has the rules that this tests.
if(PROJECT_IS_TOP_LEVEL AND PTSPEC_TESTS)
  ptspec_python_test(guide_test.py LABELS torch)
  ptspec_python_test(install_test.py LABELS torch)
endif()
