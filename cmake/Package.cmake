# The install rules and the Debian package. The component `runtime` is all that generated code needs.
if(NOT HALOGEN_INSTALL)
  return()
endif()
include(CMakePackageConfigHelpers)

# The layout is fixed, because the program finds its parts from its own place.
set(config_directory share/cmake/Halogen)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
install(TARGETS halogen_runtime EXPORT HalogenRuntime)
install(EXPORT HalogenRuntime NAMESPACE Halogen:: DESTINATION ${config_directory})
install(DIRECTORY runtime/include/ DESTINATION include)
write_basic_package_version_file(HalogenConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/HalogenConfig.cmake cmake/HalogenStencils.cmake cmake/HalogenRules.cmake
  "${PROJECT_BINARY_DIR}/HalogenConfigVersion.cmake" DESTINATION ${config_directory})
install(FILES LICENSE DESTINATION share/doc/halogen RENAME copyright)

function(halogen_install_pkg_config name flags libraries)
  list(JOIN flags " " flags)
  configure_file(cmake/halogen.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION share/pkgconfig)
endfunction()
halogen_install_pkg_config(halogen "${HALOGEN_OPENMP_FLAGS}" "-fopenmp -lstdc++ -lm -ldl")
halogen_install_pkg_config(halogen-cuda "${HALOGEN_CUDA_FLAGS}" "-lcudart -lstdc++ -lm -ldl")
if(HALOGEN_RUNTIME_ONLY)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME generator)
install(TARGETS halogen halogen_emulator halogen_plugin EXPORT HalogenGenerator RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS halogen-runner halogen-checker halogen-netcdf RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(EXPORT HalogenGenerator NAMESPACE Halogen:: DESTINATION ${config_directory})
install(DIRECTORY generator/ir generator/analysis generator/passes
  DESTINATION include/halogen-plugin/generator FILES_MATCHING PATTERN *.hpp)
install(FILES generator/plugin.hpp DESTINATION include/halogen-plugin/generator)
install(DIRECTORY support DESTINATION include/halogen-plugin)
install(FILES docs/halogen.1 DESTINATION share/man/man1)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/halogen)
install(DIRECTORY docs examples DESTINATION share/doc/halogen PATTERN *.1 EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME halogen)
  set(CPACK_PACKAGE_CONTACT "The Halogen project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Clang's own headers, and a compiler, whose macros and standard library the front end reads.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libclang-common-22-dev, g++ | c++-compiler")
  # For building plug-ins.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "llvm-22-dev, libfmt-dev")
  include(CPack)
endif()
