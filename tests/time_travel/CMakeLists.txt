file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(time_travel ${sources})
target_compile_definitions(time_travel_test PRIVATE
  TARN_PROGRAM="$<TARGET_FILE:tarn_cli>" TARN_HAS_PARQUET=$<TARGET_EXISTS:tarn_parquet>)
add_dependencies(time_travel_test tarn_cli)
if(TARGET tarn_parquet)
  add_dependencies(time_travel_test tarn_parquet)
endif()
