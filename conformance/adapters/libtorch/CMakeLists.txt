# A project of its own, as an implementer's would be:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=FOLDER_OF_LIBTORCH && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(libtorch_adapter LANGUAGES CXX)

find_package(nlohmann_json REQUIRED)
# The Torch package also asks for protobuf and others, none of which this needs.
find_path(TORCH_INCLUDE torch/csrc/jit/serialization/pickle.h REQUIRED)
find_library(TORCH_CPU torch_cpu REQUIRED)
find_library(TORCH_C10 c10 REQUIRED)

add_executable(libtorch-adapter adapter.cpp)
target_compile_features(libtorch-adapter PRIVATE cxx_std_20)
target_include_directories(libtorch-adapter SYSTEM PRIVATE ${TORCH_INCLUDE})
target_link_libraries(libtorch-adapter PRIVATE ${TORCH_CPU} ${TORCH_C10} nlohmann_json::nlohmann_json)
# libtorch finds the libraries that it needs through the program's RPATH, which RUNPATH is not.
target_link_options(libtorch-adapter PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)
