find_package(benchmark REQUIRED)

add_executable(ptspec-bench main.cpp)
ptspec_compile_options(ptspec-bench)
target_link_libraries(ptspec-bench PRIVATE ptspec::reference benchmark::benchmark)

if(PTSPEC_TESTS)
  ptspec_python_test(bench_test.py LABELS torch)
endif()
