include(Embedding.cmake)

set(PTSPEC_OTHER_PYTHONS "" CACHE STRING
  "NAME=PYTHON pairs; each adds the targets ptspec-oracle-NAME and oracle_test-NAME")

ptspec_ask_python(${PTSPEC_PYTHON} python)
list(GET python 1 python_headers)
add_library(ptspec_python_api INTERFACE)
target_include_directories(ptspec_python_api SYSTEM INTERFACE ${python_headers})
target_compile_definitions(ptspec_python_api INTERFACE Py_LIMITED_API=0x03080000)

ptspec_sources(sources)
add_library(ptspec_oracle STATIC ${sources})
ptspec_compile_options(ptspec_oracle)
target_link_libraries(ptspec_oracle PUBLIC ptspec_description PRIVATE ptspec_python_api)
foreach(module builtin_calls torch_calls file_calls fixtures)
  ptspec_embed(ptspec_oracle ${module}.py)
endforeach()

add_library(oracle_worker OBJECT worker_main.cpp)
ptspec_compile_options(oracle_worker)
target_link_libraries(oracle_worker PRIVATE ptspec_oracle ptspec_python_api)

# add_oracle(SUFFIX PYTHON [EXCLUDE_FROM_ALL])
function(add_oracle suffix python)
  add_executable(ptspec-oracle${suffix} ${ARGN})
  target_link_libraries(ptspec-oracle${suffix} PRIVATE oracle_worker)
  ptspec_link_python(ptspec-oracle${suffix} ${python})
endfunction()

add_oracle("" ${PTSPEC_PYTHON})
foreach(pair IN LISTS PTSPEC_OTHER_PYTHONS)
  # An environment that has since been removed must not stop the rest of the build.
  if(pair MATCHES "^([^=]+)=(.+)$" AND EXISTS "${CMAKE_MATCH_2}")
    add_oracle(-${CMAKE_MATCH_1} ${CMAKE_MATCH_2} EXCLUDE_FROM_ALL)
  endif()
endforeach()
