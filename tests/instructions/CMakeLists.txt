foreach(name cast elementwise functions matmul move reduce select sort)
  uncanny_test(instructions_${name} EACH_ISA ${name}.cpp)
  list(APPEND programs test_instructions_${name})
endforeach()
uncanny_test(instructions_faults faults.cpp)
uncanny_test(instructions_tiling tiling.cpp)

# These instantiate every instruction for every type, and the work is all in the library.
foreach(program IN LISTS programs ITEMS test_instructions_faults)
  target_compile_options(${program} PRIVATE -O0)
endforeach()
