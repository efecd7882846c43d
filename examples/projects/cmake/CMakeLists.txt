cmake_minimum_required(VERSION 4.4)
project(SmoothInCpp CXX)
find_package(Halogen REQUIRED)

add_executable(model ../main.cpp)
halogen_add_stencils(model SOURCES ../smooth.cpp)

enable_testing()
halogen_add_validation(model OPTIONS --domain 20x20x5)
halogen_add_validation(model COMMAND $<TARGET_FILE:model>)
