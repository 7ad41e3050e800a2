ptspec_sources(sources)
add_library(ptspec_differential STATIC ${sources})
ptspec_compile_options(ptspec_differential)
target_link_libraries(ptspec_differential
  PUBLIC ptspec_oracle ptspec_check ptspec_compare ptspec_shrink PRIVATE ptspec_trace)

if(NOT PTSPEC_TESTS)
  return()
endif()

# One executable, not one for each test: importing torch takes seconds.
add_library(oracle_tests OBJECT
  cases_test.cpp edges_test.cpp object_rows_test.cpp properties_test.cpp testing_main.cpp)
ptspec_compile_options(oracle_tests)
target_compile_options(oracle_tests PRIVATE -O0)
target_compile_definitions(oracle_tests PRIVATE PTSPEC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(oracle_tests PUBLIC ptspec_differential GTest::gmock rapidcheck)
ptspec_add_for_each_python(oracle_test oracle_tests)

ptspec_gtest(oracle.graphs oracle_test --gtest_filter=WholeFiles.*)
ptspec_gtest(oracle.cases oracle_test --gtest_filter=-WholeFiles.*)
set_tests_properties(oracle.graphs oracle.cases PROPERTIES LABELS torch)
# As in a container with no locale, where names that are not ASCII must work too.
set_tests_properties(oracle.cases PROPERTIES ENVIRONMENT LC_ALL=C)
