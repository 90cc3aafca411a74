uncanny_test(atb_operations EACH_ISA operations.cpp)
uncanny_test(atb_objects objects.cpp)
uncanny_test(atb_graphs graphs.cpp)

# For tests/operators/atb.py.
if(UNCANNY_FOR_PYTEST)
  add_library(atb_shim MODULE shim.cpp)
  target_link_libraries(atb_shim PRIVATE uncanny)
endif()
