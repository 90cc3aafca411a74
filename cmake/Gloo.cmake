# The plug-in behind HCCL, where Gloo is found.

option(UNCANNY_GLOO "Build the plug-in for collectives, if Gloo is found" ON)
set(UNCANNY_GLOO_NOTICES "" CACHE PATH
    "For a wheel that holds Gloo, and so needs it: a folder of the licences of what is bundled")
if(NOT UNCANNY_GLOO OR CMAKE_CROSSCOMPILING)
  return()
endif()

# Said again by the install, so that it is among a build's last lines.
function(uncanny_without_gloo why)
  if(UNCANNY_GLOO_NOTICES)
    message(FATAL_ERROR "The wheel must hold Gloo, but ${why}")
  endif()
  message(STATUS "No plug-in for HCCL: ${why}")
  install(CODE "message([==[This SDK has no HCCL: ${why}]==])")
endfunction()

find_path(UNCANNY_GLOO_HEADERS gloo/transport/tcp/device.h)
find_library(UNCANNY_GLOO_LIBRARY gloo)
if(NOT UNCANNY_GLOO_HEADERS OR NOT UNCANNY_GLOO_LIBRARY)
  uncanny_without_gloo("Gloo (libgloo-dev) was not found")
  return()
endif()

add_library(gloo_library INTERFACE IMPORTED)
target_include_directories(gloo_library SYSTEM INTERFACE "${UNCANNY_GLOO_HEADERS}")
target_link_libraries(gloo_library INTERFACE "${UNCANNY_GLOO_LIBRARY}" Threads::Threads)
# src/comm/mesh.cpp and the header in that folder say why.
target_compile_options(gloo_library INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-access-control>
                       "-idirafter${PROJECT_SOURCE_DIR}/src/comm/missing")

# A compiler with a root of its own, as conda's has, may not reach what CMake finds; and Gloo may
# have been built for another C++ library. Only a success is remembered.
set(found "${UNCANNY_GLOO_HEADERS} ${UNCANNY_GLOO_LIBRARY} ${CMAKE_CXX_FLAGS}")
if(NOT found STREQUAL "${UNCANNY_GLOO_PROBED}")
  set(probe "${PROJECT_BINARY_DIR}/gloo-probe")
  file(WRITE "${probe}/probe.cpp" [[
#include <gloo/transport/tcp/device.h>
#include <gloo/transport/tcp/pair.h>
namespace tcp = gloo::transport::tcp;
int main() {
    auto device = std::static_pointer_cast<tcp::Device>(tcp::CreateDevice({}));
    return device->loop_->fd_ + device->loop_->loop_->joinable() + sizeof(&tcp::Pair::fd_) +
           tcp::Address().str().size();
}
]])
  try_compile(gloo_works "${probe}" "${probe}/probe.cpp" LINK_LIBRARIES gloo_library CXX_STANDARD 17
              OUTPUT_VARIABLE output)
  if(NOT gloo_works)
    file(WRITE "${probe}/log.txt" "${output}")
    uncanny_without_gloo(
      "this compiler cannot use the Gloo in ${UNCANNY_GLOO_HEADERS}; see ${probe}/log.txt")
    return()
  endif()
  set(UNCANNY_GLOO_PROBED "${found}" CACHE INTERNAL "")
endif()

file(GLOB comm_sources CONFIGURE_DEPENDS src/comm/*.c src/comm/*.cpp)
add_library(uncanny_gloo MODULE ${comm_sources})
target_link_libraries(uncanny_gloo PRIVATE uncanny_internal gloo_library m)
target_link_options(uncanny_gloo PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,noexecstack)
install(TARGETS uncanny_gloo LIBRARY DESTINATION ${UNCANNY_KIT}/lib64)
if(UNCANNY_GLOO_NOTICES)
  install(DIRECTORY "${UNCANNY_GLOO_NOTICES}/" DESTINATION ${UNCANNY_KIT}/share/doc/uncanny/bundled)
endif()
