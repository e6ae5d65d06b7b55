cmake_minimum_required(VERSION 3.25)
project(orders LANGUAGES CXX)

add_subdirectory(tarn)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

add_executable(orders orders.cpp)
target_include_directories(orders SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
target_link_libraries(orders PRIVATE tarn::tarn nlohmann_json::nlohmann_json ${ZSTD_LIBRARY})
