cmake_minimum_required(VERSION 4.4)
project(Plugin LANGUAGES CXX)
find_package(Halogen REQUIRED)
# GCC's scan fails on a header whose path is not ASCII.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_library(trap-nans MODULE trap_nans.cpp)
target_link_libraries(trap-nans PRIVATE Halogen::plugin)

add_executable(wind)
halogen_add_stencils(wind SOURCES wind.cpp PLUGINS trap-nans)
