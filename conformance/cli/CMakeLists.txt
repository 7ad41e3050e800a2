ptspec_sources(sources)
add_executable(ptspec main.cpp ${sources})
ptspec_compile_options(ptspec)
target_compile_definitions(ptspec PRIVATE PTSPEC_VERSION="${PROJECT_VERSION}")
target_link_libraries(ptspec PRIVATE
  CLI11::CLI11
  ptspec_corpus
  ptspec_description
  ptspec_runner
  ptspec_rules
  ptspec_support
  ptspec_trace
)
# CLI11 runs once, for microseconds, and is the slowest thing here to optimise.
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  SKIP_UNITY_BUILD_INCLUSION ON)

if(PTSPEC_TESTS)
  ptspec_python_test(samples_test.py LABELS samples)
endif()
if(PTSPEC_TESTS)
  ptspec_python_test(manual_test.py)
  ptspec_python_test(progress_test.py)
endif()
