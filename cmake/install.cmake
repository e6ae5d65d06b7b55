# cmake --install and CPack: the headers, whichever libraries and programs were built, a CMake
# package and a pkg-config file. Neither of the last two names the prefix, so it can be moved.

if(tarn_fetches_sources)
  # CMake cannot export a link to a package that exists only inside this build.
  install(CODE [[message(FATAL_ERROR "To install tarn, build it against installed packages")]])
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(tarn_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tarn)

function(tarn_export component)
  install(TARGETS ${ARGN} EXPORT tarn_${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT tarn_${component} NAMESPACE tarn:: DESTINATION ${tarn_package_folder})
endfunction()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tarn TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
set_target_properties(tarn_dispatch PROPERTIES EXCLUDE_FROM_ALL OFF)
tarn_export(cxx tarn tarn_dispatch)

if(TARGET tarn_c_shared)
  tarn_export(c_shared tarn_c_shared)
  tarn_export(c_static tarn_c_static)
  file(RELATIVE_PATH tarn_up_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  configure_file(${CMAKE_CURRENT_LIST_DIR}/package/tarn.pc.in tarn.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/tarn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

foreach(binary IN ITEMS tarn_c_shared tarn_cli tarn_parquet)
  if(TARGET ${binary} AND tarn_uses_conda_prefix)
    set_property(TARGET ${binary} APPEND PROPERTY INSTALL_RPATH ${TARN_CONDA_PREFIX}/lib)
  endif()
  if(TARGET ${binary} AND NOT binary STREQUAL tarn_c_shared)
    install(TARGETS ${binary})
  endif()
endforeach()

# Every later release keeps the interface of every earlier one.
write_basic_package_version_file(tarnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/package/tarnConfig.cmake
              ${CMAKE_CURRENT_LIST_DIR}/find_packages.cmake
              ${PROJECT_BINARY_DIR}/tarnConfigVersion.cmake
        DESTINATION ${tarn_package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git/ ${PROJECT_SOURCE_DIR}/build/)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
