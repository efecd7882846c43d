cmake_minimum_required(VERSION 4.4)
project(SmoothInFortran Fortran CXX)
find_package(Halogen REQUIRED)

add_executable(model main.f90)
halogen_add_stencils(model SOURCES ../smooth.cpp BINDINGS fortran)
