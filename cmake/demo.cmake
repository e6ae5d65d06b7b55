# The tutorial's program, run on a table that Java Paimon wrote. It links only what it uses, so that
# the demo preset compiles one file.

add_executable(tarn_demo docs/examples/tutorial/orders.cpp)
target_link_libraries(tarn_demo PRIVATE tarn::tarn tarn_zstd nlohmann_json::nlohmann_json)

add_custom_target(demo COMMAND tarn_demo goldens/tutorial/orders/table
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} USES_TERMINAL VERBATIM)
