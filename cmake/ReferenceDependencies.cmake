# What ptspec::reference links. ptspecConfig.cmake names the same libraries.

# ptspec_import(NAME HEADER LIBRARY...) makes ptspec::NAME of a C library, with no need of a CMake
# package. The first folder that has one of the LIBRARY names decides.
function(ptspec_import name header)
  if(TARGET ptspec::${name})
    return()
  endif()
  find_path(PTSPEC_${name}_INCLUDE ${header} REQUIRED)
  find_library(PTSPEC_${name}_LIBRARY NAMES ${ARGN} NAMES_PER_DIR REQUIRED)
  add_library(ptspec::${name} UNKNOWN IMPORTED)
  set_target_properties(ptspec::${name} PROPERTIES
    IMPORTED_LOCATION ${PTSPEC_${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${PTSPEC_${name}_INCLUDE})
endfunction()

ptspec_import(bzip2 bzlib.h bz2)
ptspec_import(libdeflate libdeflate.h deflate)
ptspec_import(zlib zlib.h z)
find_package(Threads REQUIRED)  # To ask how large a thread's stack is.

if(PTSPEC_PORTABLE)
  find_path(PTSPEC_fmt_INCLUDE fmt/format.h REQUIRED)
  add_library(ptspec_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
  add_library(fmt::fmt ALIAS ptspec_fmt)
  target_compile_features(ptspec_fmt PUBLIC cxx_std_20)
  target_include_directories(ptspec_fmt SYSTEM PUBLIC ${PTSPEC_fmt_INCLUDE})
  set_target_properties(ptspec_fmt PROPERTIES OUTPUT_NAME fmt UNITY_BUILD OFF)
else()
  find_package(fmt REQUIRED)
endif()
