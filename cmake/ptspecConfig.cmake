# find_package(ptspec) gives ptspec::reference, and ptspec_add_adapter_test().
#
# The headers include no other library's, so a program needs those only to link. It takes the copies
# that were installed with the tool, which are the versions that the library was compiled against.

include(${CMAKE_CURRENT_LIST_DIR}/PtspecAdapter.cmake)

# The bundled libNAME, static or under its longest version, or nothing.
function(_ptspec_bundled out prefix name)
  file(GLOB files "${prefix}/lib/ptspec/lib${name}.so.*" "${prefix}/lib/ptspec/lib${name}.a")
  list(SORT files)
  list(POP_BACK files file)
  set(${out} "${file}" PARENT_SCOPE)
endfunction()

# The bundled C++ runtime if it is newer than the compiler's own, or nothing.
function(_ptspec_runtime out prefix)
  _ptspec_bundled(bundled "${prefix}" stdc++)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so
    OUTPUT_VARIABLE own OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  get_filename_component(own "${own}" REALPATH)
  string(REGEX MATCH "[0-9][0-9.]*$" own_version "${own}")
  string(REGEX MATCH "[0-9][0-9.]*$" bundled_version "${bundled}")
  if(NOT "${bundled_version}" VERSION_GREATER "${own_version}")
    set(bundled "")
  endif()
  set(${out} "${bundled}" PARENT_SCOPE)
endfunction()

function(_ptspec_define_reference)
  get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." ABSOLUTE)
  _ptspec_runtime(libraries "${prefix}")
  foreach(name fmt bz2 deflate z)
    _ptspec_bundled(library "${prefix}" ${name})
    if(NOT library)
      find_library(PTSPEC_${name}_LIBRARY ${name} REQUIRED)
      set(library "${PTSPEC_${name}_LIBRARY}")
    endif()
    list(APPEND libraries "${library}")
  endforeach()
  find_package(Threads REQUIRED)
  list(APPEND libraries Threads::Threads)

  add_library(ptspec::reference STATIC IMPORTED)
  set_target_properties(ptspec::reference PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/libptspec_reference.a"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include/ptspec"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES "${libraries}")
endfunction()

# A project in another language may want only the adapter's test.
if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET ptspec::reference)
  _ptspec_define_reference()
endif()
