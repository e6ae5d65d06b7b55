# What compare.py loads, so that all three libraries run in one process.
add_library(tarn_vector_bench MODULE engines.cpp)
target_link_libraries(tarn_vector_bench PRIVATE tarn_program ${CMAKE_DL_LIBS})
target_include_directories(tarn_vector_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(tarn_vector_bench PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
