add_library(halogen_runtime INTERFACE)
add_library(Halogen::runtime ALIAS halogen_runtime)
target_include_directories(halogen_runtime INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)
set_target_properties(halogen_runtime PROPERTIES EXPORT_NAME runtime)
target_compile_features(halogen_runtime INTERFACE cxx_std_17)
target_link_libraries(halogen_runtime INTERFACE ${CMAKE_DL_LIBS})
if(HALOGEN_RUNTIME_ONLY)
  return()
endif()

# The program finds the headers at ../include.
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

# What `--target cuda-emulated` links. The program finds it at ../lib.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
add_library(halogen_emulator SHARED emulator/grid.cpp emulator/memory.cpp emulator/streams.cpp)
add_library(Halogen::emulator ALIAS halogen_emulator)
set_target_properties(halogen_emulator PROPERTIES OUTPUT_NAME halogen-emulator EXPORT_NAME emulator)
target_include_directories(halogen_emulator
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include/halogen/emulator>"
  $<INSTALL_INTERFACE:include/halogen/emulator> PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(halogen_emulator PUBLIC halogen_runtime PRIVATE Boost::context halogen_static_libstdcxx)
