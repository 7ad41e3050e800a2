ptspec_part(reference
  FOLDERS support object pickle torch container format
  PRIVATE fmt::fmt ptspec::libzip ptspec::libdeflate ptspec::zlib)
add_library(ptspec::reference ALIAS ptspec_reference)
target_include_directories(ptspec_reference
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
