# The Python package. The build folder's python/ can be imported as it stands; a wheel holds the
# extension beside the whole SDK, whose libuncanny it loads.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND "${Python_EXECUTABLE}" -c
                        "import sysconfig; print(sysconfig.get_path('include'), end='')"
                OUTPUT_VARIABLE python_include)
if(NOT EXISTS "${python_include}/Python.h")
  message(FATAL_ERROR "The extension needs Python.h (Debian and Ubuntu: python3-dev).")
endif()

add_library(uncanny_python MODULE
            extension/backing.c extension/buffer.c extension/call.c extension/dlpack.c extension/module.c)
target_include_directories(uncanny_python SYSTEM PRIVATE "${python_include}")
target_link_libraries(uncanny_python PRIVATE uncanny)
set_target_properties(uncanny_python PROPERTIES OUTPUT_NAME _core PREFIX ""
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/uncanny")
# The buffer protocol joined the limited API in 3.11, and free-threaded Python lacks that API. So it
# and 3.10 get builds of their own.
execute_process(COMMAND "${Python_EXECUTABLE}" -c
                "import sysconfig; print(sysconfig.get_config_var('Py_GIL_DISABLED') or 0, end='')"
                OUTPUT_VARIABLE free_threaded)
if(Python_VERSION VERSION_GREATER_EQUAL 3.11 AND NOT free_threaded)
  target_compile_definitions(uncanny_python PRIVATE Py_LIMITED_API=0x030b0000)
  set_target_properties(uncanny_python PROPERTIES SUFFIX .abi3.so)
endif()

if(SKBUILD)
  # An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH, where another SDK may be selected.
  target_link_options(uncanny_python PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(uncanny_python PROPERTIES INSTALL_RPATH "$ORIGIN/sdk/${UNCANNY_KIT}/lib64")
  install(TARGETS uncanny_python LIBRARY DESTINATION "${SKBUILD_PLATLIB_DIR}/uncanny")
  install(FILES _uncanny_torch.py uncanny_torch.pth DESTINATION "${SKBUILD_PLATLIB_DIR}")
else()
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
       uncanny/*.py uncanny/*.pyi uncanny/*.csv uncanny/py.typed operation_test/*.py)
  foreach(module IN LISTS modules)
    configure_file(${module} ${module} COPYONLY)
  endforeach()
endif()
