# The oracle is compiled once, against the limited API, and linked once for each Python.

# ptspec_ask_python(PYTHON OUT): OUT lists its executable, its headers' folder, and its libraries.
function(ptspec_ask_python python out)
  execute_process(COMMAND ${python} -B ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedding.py
    OUTPUT_VARIABLE answer ERROR_VARIABLE reason RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "The oracle cannot embed ${python} (${status}): ${reason}"
      "Set PTSPEC_PYTHON to a Python that has torch, or PTSPEC_ORACLE to OFF.")
  endif()
  set(${out} ${answer} PARENT_SCOPE)
endfunction()

# ptspec_link_python(TARGET PYTHON USER): links the executable to USER, a library that uses the
# oracle, and embeds PYTHON for it.
function(ptspec_link_python target python user)
  ptspec_ask_python(${python} libraries)
  list(POP_FRONT libraries executable headers libpython)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}_python.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
namespace ptspec::py {
extern const char* const kExecutable = R"(@executable@)";
}
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # As a flag, or CMake warns of each library that both the toolchain and that Python bring. The
  # Python's copy must win, unless it is the system's, whose C++ library may be older than ours.
  target_link_libraries(${target} PRIVATE ${user} ptspec_oracle -Wl,${libpython} ${libraries})
  cmake_path(GET libpython PARENT_PATH folder)
  if(NOT folder MATCHES "^(/usr)?/lib(64)?(/|$)")
    set_target_properties(${target} PROPERTIES BUILD_RPATH ${folder})
  endif()
  if(libpython MATCHES "\\.a$")
    # Extension modules then find the C API in the executable.
    set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # torch's libraries find MKL through the executable's RPATH, and would not inherit a RUNPATH.
    # libpython may come from a newer C library than the one that the compiler links against.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags LINKER:--allow-shlib-undefined)
  endif()
endfunction()

# ptspec_add_for_each_python(NAME OBJECTS): the executable NAME for PTSPEC_PYTHON, and on request
# NAME-OTHER for each OTHER=PYTHON in PTSPEC_OTHER_PYTHONS.
function(ptspec_add_for_each_python name objects)
  add_executable(${name})
  ptspec_link_python(${name} ${PTSPEC_PYTHON} ${objects})
  foreach(pair IN LISTS PTSPEC_OTHER_PYTHONS)
    string(REGEX MATCH "^([^=]+)=(.+)$" matched ${pair})
    # An environment that has since been removed must not stop the rest of the build.
    if(matched AND EXISTS "${CMAKE_MATCH_2}")
      add_executable(${name}-${CMAKE_MATCH_1} EXCLUDE_FROM_ALL)
      ptspec_link_python(${name}-${CMAKE_MATCH_1} ${CMAKE_MATCH_2} ${objects})
    endif()
  endforeach()
endfunction()
