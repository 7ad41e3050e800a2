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
target_link_libraries(oracle_worker PRIVATE ptspec_corpus ptspec_oracle ptspec_python_api)
ptspec_add_for_each_python(ptspec-oracle oracle_worker)

add_subdirectory(differential)

if(PTSPEC_TESTS)
  ptspec_python_test(worker_test.py LABELS torch)
  ptspec_python_test(pickle_modules_test.py LABELS torch)
  ptspec_python_test(cycles_test.py LABELS torch)
  ptspec_python_test(large_test.py LABELS torch slow)
endif()
