# A part is a folder: its *.cpp files are a library, and its *_test.cpp files are that library's tests.

function(ptspec_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # Designated initialisers leave out the members that keep their defaults.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # In a unity build, it takes each source file for a header.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# In a unity build each folder is one translation unit, which saves parsing its headers many times.
function(ptspec_group_by_folder)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

# ptspec_sources(OUT [FOLDER...]): the sources of this folder and of FOLDERs, less tests and mains.
function(ptspec_sources out)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARGN})
  list(FILTER sources EXCLUDE REGEX "(_test|[/_]main)\\.cpp$")
  ptspec_group_by_folder(${sources})
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# ptspec_part(NAME [FOLDERS ...] [PUBLIC libraries...] [PRIVATE libraries...]) makes ptspec_NAME.
function(ptspec_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;PUBLIC;PRIVATE")
  ptspec_sources(sources ${arg_FOLDERS})
  add_library(ptspec_${name} STATIC ${sources})
  ptspec_compile_options(ptspec_${name})
  target_link_libraries(ptspec_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(PTSPEC_TESTS)
    ptspec_part_tests(${name} FOLDERS ${arg_FOLDERS} LIBRARIES ptspec_${name} ${arg_PRIVATE})
  endif()
endfunction()

# ptspec_embed(TARGET FILE): lets TARGET's sources write `#include "NAME.inc"` for FILE's text as a
# string literal, NAME being the file's name.
function(ptspec_embed target file)
  cmake_path(ABSOLUTE_PATH file)
  cmake_path(GET file FILENAME name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  file(CONFIGURE OUTPUT ${folder}/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
  target_compile_options(${target} PRIVATE -Wno-overlength-strings)
endfunction()
