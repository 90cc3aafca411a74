# The `uncanny` command, its project templates, and the CMake files that kernel projects look for.

file(GLOB sources CONFIGURE_DEPENDS command/*.c)
add_executable(uncanny_command ${sources})
target_link_libraries(uncanny_command PRIVATE uncanny)
set_target_properties(uncanny_command PROPERTIES OUTPUT_NAME uncanny
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib64")
install(TARGETS uncanny_command RUNTIME DESTINATION ${UNCANNY_KIT}/bin)

install(DIRECTORY templates DESTINATION ${UNCANNY_KIT}/share/uncanny)
install(FILES cmake/KernelToolkit.cmake DESTINATION ${UNCANNY_KIT}/share/cmake/Uncanny)
foreach(parent tools compiler)
  install(FILES cmake/ascendc.cmake DESTINATION ${UNCANNY_KIT}/${parent}/tikcpp/ascendc_kernel_cmake)
endforeach()
install(FILES cmake/tikicpulibConfig.cmake DESTINATION ${UNCANNY_KIT}/tools/tikicpulib/lib/cmake)
