# The installed tree. The layout is fixed, because the tool finds its corpus and its libraries relative
# to itself. conformance/package/pack makes the archives and the wheel of these components.

option(PTSPEC_BUNDLE "Install copies of the shared libraries that the tool loads" ON)

# A line for each file of the corpus would bury any message that matters.
set(CMAKE_INSTALL_MESSAGE NEVER)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
install(TARGETS ptspec_reference ARCHIVE DESTINATION lib)
if(PTSPEC_PORTABLE)
  install(TARGETS ptspec_fmt ARCHIVE DESTINATION lib/ptspec)
endif()
if(PTSPEC_PORTABLE AND PTSPEC_BUNDLE)
  # For programs that link the library with an older compiler.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${runtime} versioned_runtime)
  install(FILES ${runtime} ${versioned_runtime} DESTINATION lib/ptspec)
endif()

# Installs the headers that HEADER includes, and so on.
function(ptspec_install_includes header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"(.*)\".*" "\\1")
  foreach(include IN LISTS includes)
    if(NOT include IN_LIST installed)
      list(APPEND installed ${include})
      cmake_path(GET include PARENT_PATH folder)
      install(FILES ${include} DESTINATION include/ptspec/${folder})
      ptspec_install_includes(${include})
    endif()
  endforeach()
  set(installed ${installed} PARENT_SCOPE)
endfunction()

ptspec_install_includes(reference/include/ptspec.h)
install(FILES reference/include/ptspec.h DESTINATION include/ptspec)

include(CMakePackageConfigHelpers)
# Each release keeps the promises of the earlier ones.
write_basic_package_version_file(ptspecConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ptspecConfig.cmake cmake/PtspecAdapter.cmake
  ${PROJECT_BINARY_DIR}/ptspecConfigVersion.cmake DESTINATION lib/cmake/ptspec)

if(NOT PTSPEC_TOOL)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tool)
# In the places that they have in the checkout, so that the links between them hold.
install(FILES README.md SPEC.md LICENSE DESTINATION share/ptspec)
install(DIRECTORY corpus docs DESTINATION share/ptspec PATTERN __pycache__ EXCLUDE)
install(DIRECTORY conformance/adapters conformance/faulty DESTINATION share/ptspec/conformance
  USE_SOURCE_PERMISSIONS REGEX "__pycache__|_test\\.py$" EXCLUDE)
# `corpus add` runs the generator in the user's Python, and the torch adapter uses its rows.
install(DIRECTORY conformance/corpus/generator DESTINATION share/ptspec/conformance/corpus
  USE_SOURCE_PERMISSIONS REGEX "__pycache__|_test\\.py$" EXCLUDE)

if(PTSPEC_PORTABLE)
  target_link_options(ptspec PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()
# Linked with the installed search path at once. To leave room for it, CMake would pad the path with
# empty entries, which mean the current folder.
set_target_properties(ptspec PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
if(PTSPEC_BUNDLE AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # With RPATH, unlike RUNPATH, the bundled libraries find each other too.
  target_link_options(ptspec PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(ptspec PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/ptspec")
  install(TARGETS ptspec RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)
  # The C library belongs to the machine.
  install(RUNTIME_DEPENDENCY_SET libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so"
    LIBRARY DESTINATION lib/ptspec)
  # The folders that the copies came from are left out of the installed tool's search path.
  install(CODE [[file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/ptspec"
    NEW_RPATH "$ORIGIN/../lib/ptspec")]])
else()
  install(TARGETS ptspec RUNTIME DESTINATION bin)
endif()

# This tells the tool to prefer the Python beside it.
file(CONFIGURE OUTPUT from-wheel CONTENT "This copy of ptspec belongs to a Python environment.\n")
install(FILES ${PROJECT_BINARY_DIR}/from-wheel DESTINATION share/ptspec COMPONENT wheel EXCLUDE_FROM_ALL)

set(corpus_only DESTINATION . COMPONENT corpus_only EXCLUDE_FROM_ALL)
install(FILES SPEC.md LICENSE ${corpus_only})
install(DIRECTORY corpus ${corpus_only} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs ${corpus_only} FILES_MATCHING PATTERN *.schema.json PATTERN description.md)
