# The `uncanny` command, its project templates, and the CMake files that kernel projects look for.

file(GLOB sources CONFIGURE_DEPENDS command/*.c)
add_executable(uncanny_command ${sources})
target_link_libraries(uncanny_command PRIVATE uncanny ${CMAKE_DL_LIBS})
set_target_properties(uncanny_command PROPERTIES OUTPUT_NAME uncanny
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib64")
install(TARGETS uncanny_command RUNTIME DESTINATION ${UNCANNY_KIT}/bin)

install(PROGRAMS ccec.sh DESTINATION ${UNCANNY_KIT}/bin RENAME ccec)

install(DIRECTORY templates DESTINATION ${UNCANNY_KIT}/share/uncanny)
install(FILES cmake/KernelToolkit.cmake DESTINATION ${UNCANNY_KIT}/share/cmake/Uncanny)
install(FILES cmake/ascendc.cmake DESTINATION ${UNCANNY_KIT}/tools/tikcpp/ascendc_kernel_cmake)
# Projects name the first folder only if CMAKE_PREFIX_PATH is unset, and set_env.sh sets that.
foreach(folder tools/tikicpulib/lib/cmake share/tikicpulib/cmake)
  file(RELATIVE_PATH to_kit /${folder} /)
  configure_file(cmake/tikicpulibConfig.cmake.in ${folder}/tikicpulibConfig.cmake @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${folder}/tikicpulibConfig.cmake"
          DESTINATION ${UNCANNY_KIT}/${folder})
endforeach()

configure_file(../sdk/CompilerFolder.cmake.in CompilerFolder.cmake @ONLY)
install(SCRIPT "${CMAKE_CURRENT_BINARY_DIR}/CompilerFolder.cmake")
