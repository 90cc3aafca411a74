uncanny_test(atb_operations EACH_ISA operations.cpp)
uncanny_test(atb_objects objects.cpp)
