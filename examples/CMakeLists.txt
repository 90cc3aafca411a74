# The examples, for the warnings and the linter. Users build them with their build.sh scripts.
foreach(name activation layer_norm)
  add_executable(example_${name} ${name}/${name}.cpp)
  target_link_libraries(example_${name} PRIVATE uncanny)
endforeach()
add_executable(example_chat chat/rank.cpp)
target_link_libraries(example_chat PRIVATE uncanny)
