cmake_minimum_required(VERSION 3.16)
project(template_name LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Debug, RelWithDebInfo or Release" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)

# ASCEND_HOME may name either the toolkit or the prefix above it.
find_package(Uncanny REQUIRED CONFIG
  HINTS "$ENV{ASCEND_HOME_PATH}" "$ENV{ASCEND_HOME}" PATHS /usr/local/Ascend)

aux_source_directory(src sources)
add_executable(program ${sources})
target_compile_options(program PRIVATE -Wall -Wextra)
target_link_libraries(program PRIVATE Uncanny::uncanny)
# `uncanny cc` teaches the compiler <<<>>>.
set_target_properties(program PROPERTIES OUTPUT_NAME template_name
  CXX_COMPILER_LAUNCHER "${Uncanny_TOOLKIT_DIR}/bin/uncanny;cc;--compiler")
# As a link option, the run path holds with CMAKE_SKIP_RPATH too.
target_link_options(program PRIVATE -Xlinker "-rpath=${Uncanny_TOOLKIT_DIR}/lib64")
