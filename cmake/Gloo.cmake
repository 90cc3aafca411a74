# The plug-in behind HCCL, where Gloo is found.

option(UNCANNY_GLOO "Build the plug-in for collectives, if Gloo is found" ON)
if(NOT UNCANNY_GLOO OR CMAKE_CROSSCOMPILING)
  return()
endif()

find_path(UNCANNY_GLOO_HEADERS gloo/transport/tcp/device.h)
find_library(UNCANNY_GLOO_LIBRARY gloo)
if(NOT UNCANNY_GLOO_HEADERS OR NOT UNCANNY_GLOO_LIBRARY)
  message(STATUS "No plug-in for HCCL: Gloo (libgloo-dev) was not found")
  return()
endif()

file(GLOB comm_sources CONFIGURE_DEPENDS src/comm/*.c src/comm/*.cpp)
add_library(uncanny_gloo MODULE ${comm_sources})
target_include_directories(uncanny_gloo SYSTEM PRIVATE "${UNCANNY_GLOO_HEADERS}")
target_link_libraries(uncanny_gloo PRIVATE uncanny_internal "${UNCANNY_GLOO_LIBRARY}"
                      Threads::Threads m)
target_link_options(uncanny_gloo PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,noexecstack)
install(TARGETS uncanny_gloo LIBRARY DESTINATION ${UNCANNY_KIT}/lib64)
