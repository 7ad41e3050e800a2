# A project of its own. It uses an installed ptspec, or with -DPTSPEC_GIT=URL builds one from source.
cmake_minimum_required(VERSION 3.25)
project(state_dict LANGUAGES CXX)

if(PTSPEC_GIT)
  include(FetchContent)
  FetchContent_Declare(ptspec GIT_REPOSITORY ${PTSPEC_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(ptspec)
else()
  find_package(ptspec 0.1 REQUIRED)
endif()

add_executable(state_dict state_dict.cpp)
target_link_libraries(state_dict PRIVATE ptspec::reference)
