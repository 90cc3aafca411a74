# The `accuracy` target builds each sweep and runs it on every instruction set that the machine has.
# A sweep prints its worst errors, and fails if one is out of bounds.

add_executable(accuracy_activations activations.c "${PROJECT_SOURCE_DIR}/tests/support/reference.c")
target_include_directories(accuracy_activations PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(accuracy_activations PRIVATE uncanny m)

set(tests "${PROJECT_SOURCE_DIR}/tests")
add_executable(accuracy_layer_norm layer_norm.c "${tests}/norm/rows.c" "${tests}/support/random.c"
               "${tests}/support/reference.c")
target_include_directories(accuracy_layer_norm PRIVATE "${tests}")
target_link_libraries(accuracy_layer_norm PRIVATE uncanny m)

set(sweeps accuracy_layer_norm accuracy_activations)

set(commands "")
set(isas ${UNCANNY_ISAS})
list(REVERSE isas)
foreach(isa IN LISTS isas)
  foreach(sweep IN LISTS sweeps)
    list(APPEND commands COMMAND "${CMAKE_COMMAND}" -E env UNCANNY_ISA=${isa} $<TARGET_FILE:${sweep}>)
  endforeach()
endforeach()
add_custom_target(accuracy ${commands} DEPENDS ${sweeps} USES_TERMINAL VERBATIM)
