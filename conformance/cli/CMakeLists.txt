ptspec_sources(sources)
add_executable(ptspec main.cpp ${sources})
ptspec_compile_options(ptspec)
target_compile_definitions(ptspec PRIVATE PTSPEC_VERSION="${PROJECT_VERSION}")
target_link_libraries(ptspec PRIVATE
  CLI11::CLI11
  ptspec_check
  ptspec_compare
  ptspec_corpus
  ptspec_description
  ptspec_golden
  ptspec_inspect
  ptspec_runner
  ptspec_support
  ptspec_trace
)
# CLI11 runs once, for microseconds, and is the slowest thing here to optimise.
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  SKIP_UNITY_BUILD_INCLUSION ON)

if(PTSPEC_TESTS)
  foreach(name awkward limit_option limits manual output progress)
    ptspec_python_test(tests/${name}_test.py)
  endforeach()
  ptspec_python_test(tests/awkward_samples_test.py LABELS samples)
  ptspec_python_test(tests/awkward_torch_test.py LABELS torch)
  ptspec_python_test(tests/objects_test.py LABELS torch)
  ptspec_python_test(tests/samples_test.py LABELS samples)
endif()
