foreach(name executors layer_norm overlap)
  uncanny_test(aclnn_${name} ${name}.c)
endforeach()
