# Under the sanitize preset each target links libFuzzer. With any other compiler it gets a main()
# that replays the inputs it is given, so ctest runs the seeds and past findings everywhere.
option(PTSPEC_LIBFUZZER "Link the fuzz targets with libFuzzer" OFF)

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
add_test(NAME fuzz.seeds COMMAND ${PTSPEC_PYTHON} -B -m fuzz.seeds ${seeds}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(fuzz.seeds PROPERTIES LABELS fuzz FIXTURES_SETUP fuzz_seeds)

# What the tests labelled `unit` and `fuzz` need, which is less than the whole project.
add_custom_target(sanitized-tests)
get_property(unit_tests GLOBAL PROPERTY PTSPEC_UNIT_TESTS)
add_dependencies(sanitized-tests ptspec-sweep ${unit_tests})

add_library(ptspec_fuzz STATIC properties.cpp)
ptspec_compile_options(ptspec_fuzz)
target_link_libraries(ptspec_fuzz PUBLIC ptspec::reference ptspec_check ptspec_compare ptspec_description)

# ptspec_fuzz_target(NAME [LIBRARY...]) makes fuzz-NAME from NAME_fuzzer.cpp, and the test fuzz.NAME.
function(ptspec_fuzz_target name)
  add_executable(fuzz-${name} ${name}_fuzzer.cpp)
  ptspec_compile_options(fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE ptspec_fuzz ${ARGN})
  if(PTSPEC_LIBFUZZER)
    target_compile_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz-${name} PRIVATE replay_main.cpp)
  endif()
  add_dependencies(sanitized-tests fuzz-${name})
  file(GLOB findings LIST_DIRECTORIES ON CONFIGURE_DEPENDS findings/${name})
  add_test(NAME fuzz.${name} COMMAND fuzz-${name} -runs=0 ${seeds}/${name} ${findings})
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz FIXTURES_REQUIRED fuzz_seeds)
endfunction()

# libFuzzer steers by what this adds to the libraries. Tests and commands build faster without it.
if(PTSPEC_LIBFUZZER)
  foreach(library IN ITEMS reference check compare description)
    target_compile_options(ptspec_${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  target_compile_options(ptspec_corpus PRIVATE -O0)  # It only reads the manifest.
endif()

ptspec_fuzz_target(unpickler)
ptspec_fuzz_target(file)
ptspec_fuzz_target(description)
find_package(nlohmann_json REQUIRED)
# These take their parser's source alone: the whole runner would add a third to a sanitized build.
ptspec_fuzz_target(adapter_output ptspec_support nlohmann_json::nlohmann_json)
set(runner ../conformance/runner)
target_sources(fuzz-adapter_output PRIVATE ${runner}/adapter/json_line.cpp ${runner}/adapter/output.cpp)
ptspec_fuzz_target(baseline)
target_sources(fuzz-baseline PRIVATE ${runner}/baseline.cpp ${runner}/release.cpp)
target_compile_definitions(fuzz-baseline PRIVATE PTSPEC_VERSION="${PROJECT_VERSION}")
if(PTSPEC_ORACLE)
  ptspec_fuzz_target(differential)
  ptspec_link_python(fuzz-differential ${PTSPEC_PYTHON} ptspec_differential)
  set_tests_properties(fuzz.differential PROPERTIES LABELS "fuzz;torch")
endif()

add_executable(ptspec-sweep sweep_main.cpp)
ptspec_compile_options(ptspec-sweep)
target_link_libraries(ptspec-sweep PRIVATE ptspec_fuzz ptspec_corpus)
add_test(NAME fuzz.sweep COMMAND ptspec-sweep 251)
set_tests_properties(fuzz.sweep PROPERTIES LABELS fuzz)
