foreach(name callbacks devices memory process streams threads)
  uncanny_test(runtime_${name} ${name}.c work.c)
endforeach()
