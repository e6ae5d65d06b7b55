file(GLOB formats CONFIGURE_DEPENDS formats/*.cpp)
tarn_add_program(tarn_cli main.cpp ${formats})
target_include_directories(tarn_cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tarn_cli PRIVATE CLI11::CLI11)
target_compile_definitions(tarn_cli PRIVATE TARN_VERSION="${PROJECT_VERSION}")
set_target_properties(tarn_cli PROPERTIES
  OUTPUT_NAME tarn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(parquet)
