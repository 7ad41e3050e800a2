# These test what `pack` makes, by the rules in cmake/Install.cmake and pyproject.toml.
if(NOT PROJECT_IS_TOP_LEVEL OR NOT PTSPEC_TESTS)
  return()
endif()

add_test(NAME package.pack COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack ${PROJECT_BINARY_DIR})
set_tests_properties(package.pack PROPERTIES FIXTURES_SETUP packages)

foreach(name action guide install wheel)
  ptspec_python_test(${name}_test.py LABELS torch)
  if(PTSPEC_ORACLE)
    set_tests_properties(package.${name} PROPERTIES FIXTURES_REQUIRED packages)
  endif()
endforeach()
