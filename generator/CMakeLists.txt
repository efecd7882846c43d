# A bare find_package(Clang) can stumble on another, half-installed version.
find_program(HALOGEN_LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND "${HALOGEN_LLVM_CONFIG}" --cmakedir
  OUTPUT_VARIABLE LLVM_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(LLVM 22.1 REQUIRED CONFIG GLOBAL)
find_library(HALOGEN_CLANG_CPP clang-cpp PATHS "${LLVM_LIBRARY_DIR}" NO_DEFAULT_PATH REQUIRED)
find_library(HALOGEN_MPFR mpfr REQUIRED)
find_path(HALOGEN_MUSTACHE_DIR kainjow/mustache.hpp REQUIRED)

# A library of the sources in these directories, with one unity file for each.
function(halogen_add_library name)
  add_library(${name} STATIC)
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(directory IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
    target_sources(${name} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${directory})
  endforeach()
endfunction()

halogen_add_library(halogen_system system)
target_include_directories(halogen_system SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(halogen_system PUBLIC halogen_support LLVM)

halogen_add_library(halogen_core ir analysis passes schedule)
# So that an edit to one pass compiles only that.
file(GLOB pass_sources passes/*.cpp)
set_source_files_properties(${pass_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(halogen_core SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(halogen_core PUBLIC halogen_support LLVM)
# Folding constants must round as the user's program does.
target_compile_options(halogen_core PRIVATE -ffp-contract=off)

include(../cmake/EmbedTemplates.cmake)
halogen_embed_templates("${PROJECT_SOURCE_DIR}/templates" embedded_templates.inc)
halogen_add_library(halogen_emit emit bindings)
target_include_directories(halogen_emit PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(halogen_emit SYSTEM PUBLIC "${HALOGEN_MUSTACHE_DIR}")
target_link_libraries(halogen_emit PUBLIC halogen_core "${HALOGEN_CLANG_CPP}")

halogen_add_library(halogen_frontend frontend frontend/compiler)
target_link_libraries(halogen_frontend PUBLIC halogen_core halogen_system "${HALOGEN_CLANG_CPP}" "${HALOGEN_MPFR}")
target_compile_definitions(halogen_frontend PRIVATE
  HALOGEN_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")

halogen_add_library(halogen_diagnosis diagnosis)
target_link_libraries(halogen_diagnosis PUBLIC halogen_core halogen_metrics)

halogen_add_library(halogen_pages pages)
target_link_libraries(halogen_pages PUBLIC halogen_emit halogen_metrics)

halogen_add_library(halogen_driver driver)
target_link_libraries(halogen_driver PUBLIC
  halogen_diagnosis halogen_pages halogen_emit halogen_frontend halogen_validate)
foreach(name IN ITEMS EXACT_FLAGS OPENMP_FLAGS CUDA_FLAGS CUDA_HOST_COMPILERS)
  list(JOIN HALOGEN_${name} " " words)
  target_compile_definitions(halogen_driver PRIVATE "HALOGEN_${name}=\"${words}\"")
endforeach()

add_executable(halogen main.cpp)
add_executable(Halogen::halogen ALIAS halogen)
target_link_libraries(halogen PRIVATE halogen_driver CLI11::CLI11 halogen_static_libstdcxx)
# For the NetCDF reader.
set_target_properties(halogen PROPERTIES
  BUILD_RPATH "$ORIGIN/../lib" INSTALL_RPATH "$ORIGIN/../lib;${LLVM_LIBRARY_DIR}")
# What a plug-in builds against. It finds Halogen's functions in the program that loads it.
set_target_properties(halogen PROPERTIES ENABLE_EXPORTS ON)
add_library(halogen_plugin INTERFACE)
add_library(Halogen::plugin ALIAS halogen_plugin)
set_target_properties(halogen_plugin PROPERTIES EXPORT_NAME plugin)
target_compile_features(halogen_plugin INTERFACE cxx_std_23)
target_link_libraries(halogen_plugin INTERFACE halogen_runtime)
target_include_directories(halogen_plugin INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>" $<INSTALL_INTERFACE:include/halogen-plugin>)
target_include_directories(halogen_plugin SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})

# These spend their time waiting for files, Clang and compilers, and are slow to optimise.
foreach(target IN ITEMS halogen halogen_driver halogen_pages halogen_system)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
foreach(target IN ITEMS halogen_diagnosis halogen_emit halogen_frontend)
  target_compile_options(${target} PRIVATE -O1)
endforeach()
add_dependencies(halogen halogen-checker halogen-runner halogen_emulator)
