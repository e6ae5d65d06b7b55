# tarn::c_shared and tarn::c_static: the C interface, with every codec and with run-time dispatch.
# Neither defines any symbol but the `tarn_` functions, so neither can clash with a host's C++.

option(TARN_BUILD_C_LIBRARY "Build the C libraries" ${PROJECT_IS_TOP_LEVEL})
if(NOT TARN_BUILD_C_LIBRARY AND NOT TARN_BUILD_TESTS)
  return()
endif()

tarn_find_codecs()
tarn_find_package(nlohmann_json::nlohmann_json nlohmann_json 3.11 CONFIG)
if(tarn_missing)
  list(JOIN tarn_missing ", " tarn_missing)
  message(FATAL_ERROR "TARN_BUILD_C_LIBRARY needs these packages: ${tarn_missing}")
endif()
set(tarn_c_dependencies roaring::roaring tarn_zstd tarn_lz4 tarn_libdeflate tarn_snappy ${CMAKE_DL_LIBS})
set(tarn_c_folder ${CMAKE_CURRENT_LIST_DIR}/c_library)

tarn_compiled_source(c_library tarn_c_source)
add_library(tarn_c_objects OBJECT ${tarn_c_source})
target_link_libraries(tarn_c_objects PRIVATE
  tarn::tarn nlohmann_json::nlohmann_json ${tarn_c_dependencies} $<TARGET_NAME_IF_EXISTS:tarn_program>)
set_target_properties(tarn_c_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(tarn_c_shared SHARED $<TARGET_OBJECTS:tarn_c_objects>)
target_link_libraries(tarn_c_shared PRIVATE tarn::dispatch ${tarn_c_dependencies})
target_link_options(tarn_c_shared PRIVATE LINKER:--version-script=${tarn_c_folder}/exports.map)
set_target_properties(tarn_c_shared PROPERTIES SOVERSION 1)

# Hidden visibility means nothing inside an archive: a host's linker would still merge tarn's inline
# functions with its own copies. So the objects are linked into one, and its other symbols made local.
string(TOUPPER "${CMAKE_BUILD_TYPE}" tarn_build_type)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND
   "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${tarn_build_type}}" MATCHES "sanitize=[^ ]*address")
  # Otherwise the one object would register the whole program's globals a second time.
  foreach(part IN ITEMS tarn_c_objects tarn_dispatch)
    target_compile_options(${part} PRIVATE -fno-sanitize-address-globals-dead-stripping)
  endforeach()
endif()
set(tarn_c_sealed ${CMAKE_CURRENT_BINARY_DIR}/tarn_c_sealed.o)
add_custom_command(OUTPUT ${tarn_c_sealed}
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${tarn_c_sealed}
          $<TARGET_OBJECTS:tarn_c_objects> $<TARGET_FILE:tarn_dispatch>
  # GCC's "unique" symbols can be made local only once they are weak.
  COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_Z* ${tarn_c_sealed}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tarn_* ${tarn_c_sealed}
  DEPENDS tarn_c_objects $<TARGET_OBJECTS:tarn_c_objects> tarn_dispatch
  COMMAND_EXPAND_LISTS VERBATIM)
# The empty source tells CMake that a C program needs the C++ runtime to link this.
file(CONFIGURE OUTPUT tarn_c_empty.cpp CONTENT "")
add_library(tarn_c_static STATIC ${tarn_c_sealed} ${CMAKE_CURRENT_BINARY_DIR}/tarn_c_empty.cpp)
target_link_libraries(tarn_c_static PRIVATE ${tarn_c_dependencies})

foreach(kind IN ITEMS shared static)
  add_library(tarn::c_${kind} ALIAS tarn_c_${kind})
  target_include_directories(tarn_c_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(tarn_c_${kind} PROPERTIES
    OUTPUT_NAME tarn EXPORT_NAME c_${kind} LINKER_LANGUAGE CXX)
  if(tarn_uses_conda_prefix)
    target_link_directories(tarn_c_${kind} PUBLIC $<BUILD_INTERFACE:${TARN_CONDA_PREFIX}/lib>)
  endif()
endforeach()
