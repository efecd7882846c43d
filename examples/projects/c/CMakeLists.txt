cmake_minimum_required(VERSION 4.4)
project(SmoothInC C CXX)
find_package(Halogen REQUIRED)

add_executable(model main.c)
halogen_add_stencils(model SOURCES ../smooth.cpp BINDINGS c)
