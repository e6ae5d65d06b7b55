# find_package(tarn [COMPONENTS ...]) defines:
#   cxx (the default)   tarn::tarn and tarn::dispatch; needs Boost, CRoaring, xsimd and xxHash
#   c_shared            tarn::c_shared; needs no other package
#   c_static            tarn::c_static; needs CRoaring and the codecs

cmake_policy(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/find_packages.cmake)

if(NOT tarn_FIND_COMPONENTS)
  set(tarn_FIND_COMPONENTS cxx)
  set(tarn_FIND_REQUIRED_cxx ON)
endif()

foreach(tarn_component IN LISTS tarn_FIND_COMPONENTS)
  set(tarn_missing "")
  if(NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/tarn_${tarn_component}.cmake)
    set(tarn_missing "an installation that has it")
  elseif(tarn_component STREQUAL "cxx")
    tarn_find_header_dependencies()
  elseif(tarn_component STREQUAL "c_static")
    tarn_find_package(roaring::roaring roaring CONFIG)
    tarn_find_codecs()
  endif()

  if(NOT tarn_missing)
    include(${CMAKE_CURRENT_LIST_DIR}/tarn_${tarn_component}.cmake)
    set(tarn_${tarn_component}_FOUND ON)
  elseif(tarn_FIND_REQUIRED_${tarn_component})
    list(JOIN tarn_missing ", " tarn_missing)
    set(tarn_NOT_FOUND_MESSAGE "tarn's component ${tarn_component} needs ${tarn_missing}")
    set(tarn_FOUND OFF)
  endif()
endforeach()
