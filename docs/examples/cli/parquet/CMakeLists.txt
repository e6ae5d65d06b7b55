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

find_package(CURL 7.75 QUIET) # the first that signs requests to S3
if(TARGET CURL::libcurl)
  target_link_libraries(tarn_parquet PRIVATE CURL::libcurl)
  target_compile_definitions(tarn_parquet PRIVATE TARN_HAS_CURL)
else()
  message(STATUS "libcurl 7.75 or later was not found: tarn will not reach REST catalogs")
endif()

# Its own CMake package would ask for the development files of everything that it links.
find_path(TARN_ORC_INCLUDE_DIR orc/OrcFile.hh)
find_library(TARN_ORC_LIBRARY orc)
if(TARN_ORC_INCLUDE_DIR AND TARN_ORC_LIBRARY MATCHES "${CMAKE_SHARED_LIBRARY_SUFFIX}$")
  target_include_directories(tarn_parquet SYSTEM PRIVATE ${TARN_ORC_INCLUDE_DIR})
  target_link_libraries(tarn_parquet PRIVATE ${TARN_ORC_LIBRARY})
  target_compile_definitions(tarn_parquet PRIVATE TARN_HAS_ORC)
else()
  message(STATUS "The ORC library was not found: tarn will not read ORC data files")
endif()
