uncanny_test(reduce_walks EACH_ISA walks.c)
