/* GNU ld script
   Serves -luncanny in place of a symbolic link, which a wheel would turn into a second runtime. */
INPUT(libuncanny.so.0)
