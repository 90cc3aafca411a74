# The parts of the benchmark that call libraries from C. `python -m bench` loads them.

function(bench_module name)
  add_library(bench_${name} MODULE ${ARGN})
  set_target_properties(bench_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

bench_module(uncanny native/uncanny.cpp native/kernel.cpp)
target_link_libraries(bench_uncanny PRIVATE uncanny)
bench_module(copy native/copy.c)
bench_module(fma native/fma.c)
target_compile_options(bench_fma PRIVATE -ffp-contract=fast)

foreach(name checking objects)
  add_executable(bench_${name} native/${name}.c)
  set_target_properties(bench_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(bench_${name} PRIVATE uncanny Threads::Threads)
endforeach()

# Name its prefix in CMAKE_PREFIX_PATH. Without it, the benchmark says that it was left out.
find_package(dnnl 3 CONFIG QUIET)
if(dnnl_FOUND AND DNNL_CPU_RUNTIME STREQUAL "OMP")
  bench_module(onednn native/onednn.c native/onednn_operators.c)
  target_link_libraries(bench_onednn PRIVATE DNNL::dnnl)
else()
  message(STATUS "No oneDNN 3 for OpenMP was found: the benchmark will run without it")
endif()

add_subdirectory(accuracy)
add_subdirectory(unobserved)
