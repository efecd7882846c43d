# bindings_test.cpp builds this against the installed package.
cmake_minimum_required(VERSION 4.4)
project(Callers C CXX Fortran)
find_package(Halogen REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development)

add_compile_options(-Wall -Wextra -Werror
  "$<$<COMPILE_LANGUAGE:Fortran>:-std=f2018;-fcheck=all;-fopenmp;-Wno-compare-reals>")
set(CMAKE_Fortran_MODULE_DIRECTORY "${PROJECT_BINARY_DIR}/modules")

# The Fortran program calls the code in the Python module, which saves compiling it twice.
add_library(stencils SHARED)
set_target_properties(stencils PROPERTIES PREFIX "")
target_link_libraries(stencils PRIVATE Python::Python)
halogen_add_stencils(stencils SOURCES ../../kernels/hdiffsa.cpp shapes.cpp raw.c BINDINGS fortran python)

add_executable(caller caller.f90)
target_link_libraries(caller PRIVATE stencils)
target_link_options(caller PRIVATE -fopenmp)
