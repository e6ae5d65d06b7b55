# What a read of a real table gives. The folders share one program, since most of the time that each
# would take to compile goes on the planner.
file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp)
tarn_add_tests(reads ${sources})
target_compile_definitions(${tests} PRIVATE
  TARN_PROGRAM="$<TARGET_FILE:tarn_cli>" TARN_HAS_PARQUET=$<TARGET_EXISTS:tarn_parquet>)
add_dependencies(${tests} tarn_cli)
if(TARGET tarn_parquet)
  # For TARN_HAS_ORC.
  target_compile_definitions(${tests} PRIVATE $<TARGET_PROPERTY:tarn_parquet,COMPILE_DEFINITIONS>)
  add_dependencies(${tests} tarn_parquet)
endif()
