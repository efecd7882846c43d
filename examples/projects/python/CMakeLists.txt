cmake_minimum_required(VERSION 4.4)
project(SmoothInPython CXX)
find_package(Halogen REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

Python_add_library(stencils MODULE WITH_SOABI)
halogen_add_stencils(stencils SOURCES ../smooth.cpp BINDINGS python)
