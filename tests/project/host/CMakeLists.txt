cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES CXX)

add_subdirectory(${TARN_SOURCE} tarn)

foreach(property INTERFACE_COMPILE_OPTIONS INTERFACE_COMPILE_DEFINITIONS INTERFACE_LINK_DIRECTORIES)
  get_target_property(value tarn::tarn ${property})
  if(value)
    message(FATAL_ERROR "tarn changes its parent's flags: ${property} is ${value}")
  endif()
endforeach()

add_executable(host ${TARN_SOURCE}/docs/examples/first_query.cpp)
target_link_libraries(host PRIVATE tarn::tarn)
target_compile_options(host PRIVATE -fno-exceptions -fno-rtti)
