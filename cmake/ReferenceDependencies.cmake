# What ptspec::reference links. ptspecConfig.cmake names the same libraries.

find_package(fmt REQUIRED)

# Debian's libdeflate has no CMake package, and its libzip package fails without the zipcmp tool.
function(ptspec_import name header library)
  if(TARGET ptspec::${name})
    return()
  endif()
  find_path(PTSPEC_${name}_INCLUDE ${header} REQUIRED)
  find_library(PTSPEC_${name}_LIBRARY ${library} REQUIRED)
  add_library(ptspec::${name} UNKNOWN IMPORTED)
  set_target_properties(ptspec::${name} PROPERTIES
    IMPORTED_LOCATION ${PTSPEC_${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${PTSPEC_${name}_INCLUDE})
endfunction()

ptspec_import(libzip zip.h zip)
ptspec_import(libdeflate libdeflate.h deflate)
ptspec_import(zlib zlib.h z)
