# tarn-parquet: the commands that read data files. Each source here is part of it.

find_package(Parquet CONFIG QUIET)
if(NOT TARGET Parquet::parquet_shared)
  message(STATUS "Arrow's Parquet library was not found: tarn will lack scan, maintain and search")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tarn_add_program(tarn_parquet ${sources})
target_link_libraries(tarn_parquet PRIVATE tarn_commands Parquet::parquet_shared ${CMAKE_DL_LIBS})
set_target_properties(tarn_parquet PROPERTIES
  OUTPUT_NAME tarn-parquet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
