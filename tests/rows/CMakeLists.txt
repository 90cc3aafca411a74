uncanny_test(aclnn_rows EACH_ISA kernels.c)
