cmake_minimum_required(VERSION 4.4)
file(STRINGS runtime/include/halogen/version.hpp version REGEX kVersion)
string(REGEX MATCH "[0-9.]+" version "${version}")
# C is for the CMake files of LLVM and HDF5.
project(Halogen VERSION ${version} LANGUAGES C CXX
  DESCRIPTION "Stencil code generator for weather and climate kernels")

option(HALOGEN_BUILD_TESTS "Build the tests and the weather kernels" ${PROJECT_IS_TOP_LEVEL})
option(HALOGEN_RUNTIME_ONLY "Provide only what checked-in generated code needs" OFF)
option(HALOGEN_UNITY_BUILD "Compile the files of each library together" ON)
option(HALOGEN_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

include(cmake/HalogenStencils.cmake)
if(HALOGEN_RUNTIME_ONLY)
  add_subdirectory(runtime)
  include(cmake/Package.cmake)
  return()
endif()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Halogen needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. docs/building.md says how to get it.")
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # A model's flags, such as -ffast-math, would break the tool that is to check it.
  foreach(configuration IN ITEMS ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER ${configuration} configuration)
    set(CMAKE_CXX_FLAGS_${configuration} "")
  endforeach()
  set(CMAKE_CXX_FLAGS -O2)
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "" COMPILE_DEFINITIONS "" LINK_OPTIONS "")
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 23)
# Each file would parse the same headers and instantiate the same templates again.
set(CMAKE_UNITY_BUILD ${HALOGEN_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# The program finds its parts from its own place, so no configuration may add a directory.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Designated initialisers leave members out on purpose, throughout.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")

# For what is installed: the system's libstdc++ may be older than GCC 16's. The copy is private, since
# LLVM's libraries and the user's code still load their own.
add_library(halogen_static_libstdcxx INTERFACE)
target_link_options(halogen_static_libstdcxx INTERFACE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)

add_library(halogen_support INTERFACE)
target_include_directories(halogen_support INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(halogen_support INTERFACE fmt::fmt Halogen::runtime)

add_subdirectory(runtime)
add_subdirectory(validate)
add_subdirectory(generator)
include(cmake/Package.cmake)

if(HALOGEN_BUILD_TESTS)
  include(CheckLanguage)
  _halogen_select_cuda_host_compiler(WARNING)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
  endif()
  enable_testing()
  add_subdirectory(kernels/bubble)
  add_subdirectory(tests)
endif()
