# Times one kernel from C++, Fortran and Python. scripts/bench-callers builds and runs this.
cmake_minimum_required(VERSION 4.4)
project(Callers CXX Fortran)
find_package(Halogen REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
add_compile_options(-march=native)

add_executable(from_fortran from_fortran.f90 from_cpp.cpp)
halogen_add_stencils(from_fortran SOURCES ../hdiffsa.cpp BINDINGS fortran)

Python_add_library(stencils MODULE from_cpp.cpp)
halogen_add_stencils(stencils SOURCES ../hdiffsa.cpp BINDINGS python)
