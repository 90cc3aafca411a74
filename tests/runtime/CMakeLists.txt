foreach(name callbacks devices graphs memory process streams threads virtual)
  uncanny_test(runtime_${name} ${name}.c work.c)
endforeach()
