# Checks against the Python packages of Vortex and Apache Paimon, which the first test installs.

if(NOT TARN_INTEROP)
  return()
endif()

tarn_add_python_environment(python)

function(tarn_add_python_test name)
  add_test(NAME python.${name}
    COMMAND ${venv}/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(python.${name} PROPERTIES LABELS interop FIXTURES_REQUIRED python
    ENVIRONMENT "TARN=$<TARGET_FILE:tarn_cli>;${ARGN}")
endfunction()

tarn_add_program(vortex_peer vortex_peer.cpp)
tarn_add_python_test(vortex VORTEX_PEER=$<TARGET_FILE:vortex_peer>)

set(packages ${venv}/lib/python${Python3_VERSION_MAJOR}.${Python3_VERSION_MINOR}/site-packages)
set(libraries
    TARN_VINDEX_LIBRARY=${packages}/paimon_vindex/libpaimon_vindex_ffi.so
    TARN_FTINDEX_LIBRARY=${packages}/paimon_ftindex/libpaimon_ftindex_ffi.so)

# These skip themselves when the libraries are not named.
add_test(NAME python.libraries COMMAND $<TARGET_FILE:$<IF:$<TARGET_EXISTS:joined_test>,joined_test,search_test>>
         --gtest_filter=*WithLibraries.*)
set_tests_properties(python.libraries PROPERTIES LABELS interop FIXTURES_REQUIRED python
  ENVIRONMENT "${libraries}" FAIL_REGULAR_EXPRESSION SKIPPED)
tarn_add_python_test(search ${libraries})
