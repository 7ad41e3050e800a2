ptspec_part(reference
  FOLDERS support object pickle zip torch format repair io
  PRIVATE fmt::fmt ptspec::bzip2 ptspec::libdeflate ptspec::zlib Threads::Threads)
add_library(ptspec::reference ALIAS ptspec_reference)
target_include_directories(ptspec_reference
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# The pickler and the unpickler call the graph's accessors for every object. They are inlined only in
# one unit, and by GCC only above its usual size for that.
get_target_property(sources ptspec_reference SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP reference)
target_compile_options(ptspec_reference PRIVATE
  $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:--param=max-inline-insns-auto=60>)

if(PTSPEC_TESTS)
  # Another reader of our archives. Debian's CMake package of it fails without the zipcmp tool.
  ptspec_import(libzip zip.h zip)
  target_link_libraries(reference_test PRIVATE ptspec::libzip)
endif()
