add_library(instruction_support STATIC arrays.cpp)
target_link_libraries(instruction_support PUBLIC test_support)

foreach(name cast elementwise faults functions matmul move reduce select sort tiling)
  if(name MATCHES "faults|move|sort|tiling")
    uncanny_test(instructions_${name} ${name}.cpp)
  else()
    uncanny_test(instructions_${name} EACH_ISA ${name}.cpp)
  endif()
  target_link_libraries(test_instructions_${name} PRIVATE instruction_support)
  # These instantiate every instruction for every type, and the work is all in the libraries.
  target_compile_options(test_instructions_${name} PRIVATE -O0)
endforeach()
