# What the two executables share.
add_library(tarn_commands INTERFACE)
target_include_directories(tarn_commands INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tarn_commands INTERFACE CLI11::CLI11)

file(GLOB formats CONFIGURE_DEPENDS formats/*.cpp)
tarn_add_program(tarn_cli main.cpp file_commands.cpp ${formats})
target_link_libraries(tarn_cli PRIVATE tarn_commands)
set_target_properties(tarn_cli PROPERTIES
  OUTPUT_NAME tarn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(parquet)
