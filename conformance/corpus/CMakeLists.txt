ptspec_part(corpus PUBLIC ptspec_features ptspec_support
  PRIVATE ptspec_check ptspec_description ptspec_trace)
set_source_files_properties(locate.cpp PROPERTIES
  COMPILE_DEFINITIONS PTSPEC_CHECKOUT="${PROJECT_SOURCE_DIR}"
  SKIP_UNITY_BUILD_INCLUSION ON)

if(PTSPEC_TESTS)
  ptspec_python_test(command_test.py)
  ptspec_python_test(coverage_test.py)
  ptspec_python_test(experiments_test.py)
  ptspec_python_test(faults_test.py)
  ptspec_python_test(reference_test.py)
  ptspec_python_test(generator/generate_test.py LABELS torch)
  ptspec_python_test(writable_test.py LABELS torch)
endif()
