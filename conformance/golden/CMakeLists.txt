ptspec_part(golden PUBLIC ptspec_corpus ptspec_runner PRIVATE ptspec_check ptspec_random ptspec_trace)
target_compile_definitions(ptspec_golden PRIVATE PTSPEC_VERSION="${PROJECT_VERSION}")

if(PTSPEC_TESTS)
  ptspec_python_test(files_test.py)
  ptspec_python_test(release_test.py LABELS torch)
  ptspec_python_test(torch_test.py LABELS torch)
endif()
