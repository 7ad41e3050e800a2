cmake_minimum_required(VERSION 3.25)
project(ptspec VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Specification, reference and conformance suite for torch.save")

# As a subproject, ptspec is the library alone.
option(PTSPEC_TOOL "Build the ptspec command" ${PROJECT_IS_TOP_LEVEL})
option(PTSPEC_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PTSPEC_ORACLE "Build the oracle, and the tests that need real torch" ${PTSPEC_TESTS})
set(PTSPEC_PYTHON "" CACHE FILEPATH "The Python of the oracle and of the tests; it must have torch")

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
endif()

include(cmake/Parts.cmake)
include(cmake/ReferenceDependencies.cmake)
if(PTSPEC_TESTS)
  enable_testing()
  include(cmake/Tests.cmake)
endif()

add_subdirectory(reference)
if(PTSPEC_TOOL)
  add_subdirectory(conformance)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
