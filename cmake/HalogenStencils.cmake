# The flags that generated code needs. `halogen flags` prints these same lists.
set(HALOGEN_EXACT_FLAGS -ffp-contract=off -fno-tree-vectorize -fno-tree-slp-vectorize CACHE INTERNAL "")
set(HALOGEN_OPENMP_FLAGS -fopenmp ${HALOGEN_EXACT_FLAGS} CACHE INTERNAL "")
list(TRANSFORM HALOGEN_EXACT_FLAGS PREPEND -Xcompiler= OUTPUT_VARIABLE halogen_host_flags)
set(HALOGEN_CUDA_FLAGS --fmad=false --expt-relaxed-constexpr ${halogen_host_flags} CACHE INTERNAL "")

# halogen_add_stencils(<target> SOURCES <file>... [TARGET openmp|cuda|cuda-emulated]
#                      [FP exact|fast] [TUNING <file>] [WERROR] [BRANCHES])
#
# Generates code from each annotated source, and adds that code to the target in the source's place.
# Call it in the directory that creates the target.
function(halogen_add_stencils target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WERROR;BRANCHES" "TARGET;FP;TUNING" SOURCES)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES
     OR NOT "${arg_TARGET}" MATCHES "^(openmp|cuda|cuda-emulated|)$")
    message(FATAL_ERROR "Usage: halogen_add_stencils(<target> SOURCES <file>... "
                        "[TARGET openmp|cuda|cuda-emulated] [FP exact|fast] [TUNING <file>] "
                        "[WERROR] [BRANCHES])")
  endif()

  if(arg_TARGET STREQUAL cuda)
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
      message(FATAL_ERROR "halogen_add_stencils: TARGET cuda needs enable_language(CUDA) first")
    endif()
    set(options --target cuda)
    set(extension cu)
    set(host_flags ${HALOGEN_EXACT_FLAGS})
    set(kernel_flags ${HALOGEN_CUDA_FLAGS})
    get_target_property(standard ${target} CUDA_STANDARD)
    if(NOT standard)
      set_property(TARGET ${target} PROPERTY CUDA_STANDARD 17)
    endif()
    # For <halogen/device.hpp> in the target's C++ files.
    target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  elseif(arg_TARGET STREQUAL cuda-emulated)
    set(options --target cuda-emulated)
    set(extension cu)
    set(host_flags ${HALOGEN_EXACT_FLAGS})
    set(kernel_flags ${HALOGEN_EXACT_FLAGS})
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Halogen::emulator)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Halogen::emulator)
  else()
    find_package(OpenMP REQUIRED COMPONENTS CXX)
    set(options --target openmp)
    set(extension cpp)
    set(host_flags ${HALOGEN_OPENMP_FLAGS})
    set(kernel_flags ${HALOGEN_OPENMP_FLAGS})
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES OpenMP::OpenMP_CXX)
    set_property(TARGET ${target} APPEND PROPERTY
      INTERFACE_LINK_LIBRARIES $<LINK_ONLY:OpenMP::OpenMP_CXX>)
  endif()
  # Through the properties, so that the caller may use either form of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Halogen::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Halogen::runtime)
  if(arg_FP)
    list(APPEND options --fp ${arg_FP})
  endif()
  if(arg_TUNING)
    cmake_path(ABSOLUTE_PATH arg_TUNING NORMALIZE)
    list(APPEND options --tuning "${arg_TUNING}")
  endif()
  if(arg_WERROR)
    list(APPEND options --werror)
  endif()
  if(arg_BRANCHES)
    list(APPEND options --branches)
  endif()

  # The generator must see what the compiler will: a macro can change a stencil.
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(flags
    "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
    "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
    "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,INCLUDE,^-[DUI].>")
  foreach(configuration IN ITEMS "" ${CMAKE_CONFIGURATION_TYPES} ${CMAKE_BUILD_TYPE})
    string(TOUPPER "CMAKE_CXX_FLAGS_${configuration}" variable)
    string(REGEX REPLACE "_$" "" variable "${variable}")
    separate_arguments(words UNIX_COMMAND "${${variable}}")
    list(FILTER words INCLUDE REGEX "^-[DUI].")
    if(configuration)
      list(TRANSFORM words REPLACE ".+" "$<$<CONFIG:${configuration}>:\\0>")
    endif()
    list(APPEND flags ${words})
  endforeach()

  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM LAST_ONLY name)
    # Sources of one name from different directories get different outputs.
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
    string(REPLACE "../" "__/" relative "${relative}")
    cmake_path(GET relative PARENT_PATH subdirectory)
    cmake_path(APPEND CMAKE_CURRENT_BINARY_DIR "${target}.halogen" ${subdirectory}
      OUTPUT_VARIABLE directory)
    set(host "${directory}/${name}.host.cpp")
    if(source MATCHES "\\.c$")
      set(host "${directory}/${name}.host.c")
    endif()
    set(kernel "${directory}/${name}.kernel.${extension}")
    add_custom_command(
      OUTPUT "${host}" "${kernel}"
      COMMAND Halogen::halogen generate "${source}" -o "${directory}" ${options} -- "${flags}"
      DEPENDS Halogen::halogen "${source}"
      DEPFILE "${directory}/${name}.halogen.d"
      COMMENT "Generating stencils from ${relative}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${host}" "${kernel}")
    set_property(SOURCE "${host}" APPEND PROPERTY COMPILE_OPTIONS ${host_flags})
    set_property(SOURCE "${kernel}" APPEND PROPERTY COMPILE_OPTIONS ${kernel_flags})
    if(arg_TARGET STREQUAL cuda-emulated)
      set_property(SOURCE "${kernel}" PROPERTY LANGUAGE CXX)
    endif()
  endforeach()
endfunction()
