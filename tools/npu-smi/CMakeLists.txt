add_executable(npu-smi main.c)
target_link_libraries(npu-smi PRIVATE uncanny)
set_target_properties(npu-smi PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib64")
install(TARGETS npu-smi RUNTIME DESTINATION ${UNCANNY_KIT}/bin)
