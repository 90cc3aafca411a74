# The GPU kernels' own sources, built for the host. tests/cuda runs the public suite on them.
if(NOT UNCANNY_CUDA_INCLUDE)
  return()
endif()

file(GLOB kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/cuda/kernels/*.cu")
# A misaligned access is a fault on a GPU. The formulas are C, and leave fields to be zeroed.
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_FLAGS
  "-x c++ -include gpu/simulation.h -O1 -fno-strict-aliasing -fsanitize=alignment \
   -fsanitize-undefined-trap-on-error -Wno-unknown-pragmas -Wno-missing-field-initializers \
   -Wno-missing-braces")
add_library(gpu_simulation STATIC ${kernels} simulation.cpp
  "${PROJECT_SOURCE_DIR}/src/pool/fibre.c" "${PROJECT_SOURCE_DIR}/src/pool/fibre_switch.S")
target_include_directories(gpu_simulation PRIVATE ..)
target_include_directories(gpu_simulation SYSTEM PUBLIC "${UNCANNY_CUDA_INCLUDE}")
target_link_libraries(gpu_simulation PRIVATE uncanny_internal ${CMAKE_DL_LIBS})

uncanny_test(gpu_simulation rules.cpp)
target_link_libraries(test_gpu_simulation PRIVATE gpu_simulation)
