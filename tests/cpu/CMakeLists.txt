add_library(map_support STATIC activation.c)
target_link_libraries(map_support PUBLIC test_support)

foreach(name values layouts casts plain)
  uncanny_test(map_${name} EACH_ISA ${name}.c)
  target_link_libraries(test_map_${name} PRIVATE map_support)
endforeach()
