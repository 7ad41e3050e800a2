find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)

# The time goes to the reference and to other processes, so here a quick first build counts for more.
add_compile_options($<$<CONFIG:Release>:-O1>)

# In the order of their dependencies.
add_subdirectory(support)
add_subdirectory(description)
add_subdirectory(trace)
add_subdirectory(rules)
add_subdirectory(corpus)
add_subdirectory(generate)
if(PTSPEC_ORACLE)
  add_subdirectory(oracle)
endif()
add_subdirectory(runner)
add_subdirectory(cli)
if(PTSPEC_ORACLE)
  add_subdirectory(bench)
endif()
