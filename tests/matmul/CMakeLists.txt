uncanny_test(matmul_kernels EACH_ISA kernels.c)
