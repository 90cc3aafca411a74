# The parts of the benchmark that call libraries from C. `python -m bench` loads them.

function(bench_module name source)
  add_library(bench_${name} MODULE native/${source})
  target_link_libraries(bench_${name} PRIVATE ${ARGN})
  set_target_properties(bench_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

bench_module(uncanny uncanny.cpp uncanny)
bench_module(copy copy.c)

# Name its prefix in CMAKE_PREFIX_PATH. Without it, the benchmark says that it was left out.
find_package(dnnl 3 CONFIG QUIET)
if(dnnl_FOUND AND DNNL_CPU_RUNTIME STREQUAL "OMP")
  bench_module(onednn onednn.c DNNL::dnnl)
else()
  message(STATUS "No oneDNN 3 for OpenMP was found: the benchmark will run without it")
endif()
