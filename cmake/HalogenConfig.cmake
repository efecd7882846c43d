include("${CMAKE_CURRENT_LIST_DIR}/HalogenRuntime.cmake")
# Checked-in generated code needs only the runtime.
include("${CMAKE_CURRENT_LIST_DIR}/HalogenGenerator.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/HalogenStencils.cmake")
