# What ascendc.cmake and find_package(tikicpulib) share. Neither is told where the toolkit is: each
# lies inside it.

get_filename_component(_uncanny_kit "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set_property(GLOBAL PROPERTY UNCANNY_KERNEL_TOOLKIT "${_uncanny_kit}")

# The headers and the library, with a run path that holds even where CMake's own is skipped.
if(NOT TARGET Uncanny::kernel_runtime)
  add_library(Uncanny::kernel_runtime INTERFACE IMPORTED GLOBAL)
  set_target_properties(Uncanny::kernel_runtime PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_uncanny_kit}/include"
    INTERFACE_LINK_DIRECTORIES "${_uncanny_kit}/lib64"
    INTERFACE_LINK_LIBRARIES "${_uncanny_kit}/lib64/libuncanny.so.0"
    INTERFACE_LINK_OPTIONS "SHELL:-Xlinker \"-rpath=${_uncanny_kit}/lib64\"")
endif()
unset(_uncanny_kit)

# Sets `result` to the macros by which kernels tell the chip, or to nothing for an unknown name.
# Atlas A3 has A2's instructions; for Ascend 950, those are the ones that exist here.
function(_uncanny_chip_definitions chip result)
  string(TOLOWER "${chip}" chip)
  if(chip MATCHES "^ascend(910b[1-4]|910_93|950)")
    set(${result} __CCE_AICORE__=220 __NPU_ARCH__=2201 PARENT_SCOPE)
  elseif(chip MATCHES "^ascend910(a|b|pro[ab]|premiuma)?$")
    set(${result} __CCE_AICORE__=100 __NPU_ARCH__=1001 PARENT_SCOPE)
  elseif(chip MATCHES "^ascend310p[0-9]?$")
    set(${result} __CCE_AICORE__=200 __NPU_ARCH__=2002 PARENT_SCOPE)
  elseif(chip MATCHES "^ascend310b[0-9]?$")
    set(${result} __CCE_AICORE__=300 __NPU_ARCH__=3002 PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()
