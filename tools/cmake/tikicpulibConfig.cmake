# find_package(tikicpulib): tikicpulib::<chip> makes a CPU-debug build, with ICPU_RUN_KF and the
# plain C++ compiler. Such sources leave their <<<>>> out when these macros are defined.

include("${CMAKE_CURRENT_LIST_DIR}/../../../../share/cmake/Uncanny/KernelToolkit.cmake")

function(_uncanny_add_debug_targets)
  foreach(suffix
      910 910A 910B 910ProA 910ProB 910PremiumA 910B1 910B2 910B2C 910B3 910B4 910B4-1
      910_9391 910_9392 910_9381 910_9382 910_9372 910_9362 910_9363
      310P 310P1 310P2 310P3 310P4 310P5 310P7 310B 310B1 310B2 310B3 310B4)
    _uncanny_chip_definitions(Ascend${suffix} definitions)
    string(TOLOWER ${suffix} lower)
    foreach(chip Ascend${suffix} ascend${suffix} ascend${lower})
      if(NOT TARGET tikicpulib::${chip})
        add_library(tikicpulib::${chip} INTERFACE IMPORTED)
        set_target_properties(tikicpulib::${chip} PROPERTIES
          INTERFACE_COMPILE_DEFINITIONS "__CCE_KT_TEST__=1;ASCENDC_CPU_DEBUG=1;${definitions}"
          INTERFACE_COMPILE_FEATURES cxx_std_17
          INTERFACE_COMPILE_OPTIONS "-fno-strict-aliasing;-Wno-unknown-pragmas"
          INTERFACE_LINK_LIBRARIES Uncanny::kernel_runtime)
      endif()
    endforeach()
  endforeach()
endfunction()

_uncanny_add_debug_targets()
