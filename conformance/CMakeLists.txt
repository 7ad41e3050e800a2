find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)

# In the order of their dependencies.
add_subdirectory(support)
add_subdirectory(description)
add_subdirectory(trace)
add_subdirectory(corpus)
add_subdirectory(runner)
add_subdirectory(cli)
