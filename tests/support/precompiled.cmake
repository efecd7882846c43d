# Hundreds of tests compile a kernel and its harness, and parsing headers and optimising would be most
# of their time. They get a compiler that
#  - finds those headers precompiled, under the flags of `halogen validate`;
#  - optimises only the reference, and the kernels of tests that call Sandbox::optimize_kernels;
#  - defaults to C++17;
#  - compiles no text twice.
set(precompiled "${CMAKE_CURRENT_BINARY_DIR}/precompiled")
set(test_compiler "${CMAKE_CURRENT_BINARY_DIR}/c++")
configure_file(support/compiler.in "${test_compiler}" @ONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
file(MAKE_DIRECTORY "${precompiled}/objects")
set(runtime "${PROJECT_BINARY_DIR}/include")

# Precompiles `source` as `header` in the directory `variant`, with the remaining flags.
function(precompile variant header source)
  set(output "${precompiled}/${variant}/${header}.gch")
  file(MAKE_DIRECTORY "${precompiled}/${variant}/halogen/kernel")
  add_custom_command(OUTPUT "${output}" DEPFILE "${output}.d" VERBATIM
    COMMAND "${CMAKE_CXX_COMPILER}" -std=gnu++17 -fPIC -fvisibility=hidden -w ${ARGN} "-I${runtime}" -MD -MF "${output}.d"
      -x c++-header "${source}" -o "${output}")
  set(precompiled_headers ${precompiled_headers} "${output}" PARENT_SCOPE)
endfunction()

foreach(level IN ITEMS O0 O1 O3)
  precompile(${level} halogen/kernel/openmp.hpp "${runtime}/halogen/kernel/openmp.hpp"
    -${level} -march=native ${HALOGEN_OPENMP_FLAGS})
endforeach()
precompile(O0 halogen/kernel/cuda.hpp "${runtime}/halogen/kernel/cuda.hpp"
  -march=native ${HALOGEN_EXACT_FLAGS} "-I${runtime}/halogen/emulator")

set(host "${precompiled}/host.hpp")
file(GENERATE OUTPUT "${host}"
  CONTENT "#include <cmath>\n#include <halogen/halogen.hpp>\n#include <halogen/kernel/harness.hpp>\n")
set(O0_flags -fopenmp -ffp-contract=off)
set(O2_flags -O2 ${HALOGEN_EXACT_FLAGS})
foreach(variant IN ITEMS O0 O2)
  file(GENERATE OUTPUT "${precompiled}/${variant}/host.hpp" CONTENT "#include \"../host.hpp\"\n")
  precompile(${variant} host.hpp "${host}" ${${variant}_flags})
endforeach()
add_custom_target(precompiled_runtime DEPENDS ${precompiled_headers})
