# Each part's GoogleTest cases are one executable and one ctest entry, and so is each *_test.py.

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
if(NOT PTSPEC_PYTHON)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  set(PTSPEC_PYTHON ${Python3_EXECUTABLE} CACHE FILEPATH "" FORCE)
endif()

# Both frameworks exit with 0 after a skip. These match the last line of a run in which a test was
# skipped and none failed, and ctest then lists the entry as skipped.
set(PTSPEC_GTEST_SKIPPED "\n\\[  SKIPPED \\] [^\n]*\n$")
set(PTSPEC_UNITTEST_SKIPPED "\nOK \\(skipped=[^\n]*\n$")

# ptspec_gtest(NAME COMMAND...) runs a GoogleTest program.
function(ptspec_gtest name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "${PTSPEC_GTEST_SKIPPED}")
endfunction()

# ptspec_part_tests(NAME [FOLDERS ...] LIBRARIES ...) makes NAME_test from the *_test.cpp files.
function(ptspec_part_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND /*_test.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp ${arg_FOLDERS})
  if(NOT sources)
    return()
  endif()
  ptspec_group_by_folder(${sources})
  add_executable(${name}_test ${sources})
  ptspec_compile_options(${name}_test)
  # Test bodies take far longer to optimise than to run.
  target_compile_options(${name}_test PRIVATE -O0)
  target_compile_definitions(${name}_test PRIVATE PTSPEC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  ptspec_gtest(${name} ${name}_test)
  set_tests_properties(${name} PROPERTIES LABELS unit)
  set_property(GLOBAL APPEND PROPERTY PTSPEC_UNIT_TESTS ${name}_test)
endfunction()

# ptspec_python_test(FILE [LABELS ...]) runs a unittest file, which finds the built programs in
# $PTSPEC_BIN. One labelled `torch` is left out of a build without the oracle. Exit 77 means skipped.
function(ptspec_python_test file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LABELS")
  set_property(GLOBAL APPEND PROPERTY PTSPEC_PYTHON_TESTS ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  if("torch" IN_LIST arg_LABELS AND NOT PTSPEC_ORACLE)
    return()
  endif()
  cmake_path(GET file STEM stem)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME part)
  string(REGEX REPLACE "_test$" "" stem ${stem})
  add_test(NAME ${part}.${stem} COMMAND ${PTSPEC_PYTHON} -Bu ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${part}.${stem} PROPERTIES
    LABELS "python;${arg_LABELS}"
    SKIP_RETURN_CODE 77
    SKIP_REGULAR_EXPRESSION "${PTSPEC_UNITTEST_SKIPPED}"
    ENVIRONMENT "PTSPEC_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}")
endfunction()

# Adds a failing test for each *_test.py that no ptspec_python_test() names, or that starts no tests.
function(ptspec_fail_for_idle_python_tests)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS conformance/*_test.py fuzz/*_test.py)
  get_property(registered GLOBAL PROPERTY PTSPEC_PYTHON_TESTS)
  foreach(file IN LISTS files)
    file(STRINGS ${file} main REGEX "unittest\\.main\\(")
    if(NOT file IN_LIST registered OR NOT main)
      cmake_path(RELATIVE_PATH file)
      add_test(NAME never-runs:${file} COMMAND ${CMAKE_COMMAND} -E false)
    endif()
  endforeach()
endfunction()

# Only this configuration visits every folder.
if(PROJECT_IS_TOP_LEVEL AND PTSPEC_TOOL AND PTSPEC_ORACLE)
  cmake_language(DEFER CALL ptspec_fail_for_idle_python_tests)
endif()
