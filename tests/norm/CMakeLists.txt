add_library(norm_support STATIC problem.c rows.c)
target_link_libraries(norm_support PUBLIC test_support)

foreach(name cases accuracy layouts)
  uncanny_test(norm_${name} EACH_ISA ${name}.c)
  target_link_libraries(test_norm_${name} PRIVATE norm_support)
endforeach()
