# Fails unless LIBRARY defines exactly the functions that signatures.c pins.

file(READ ${CMAKE_CURRENT_LIST_DIR}/signatures.c source)
string(REGEX MATCHALL "\nPIN\\(tarn_[a-z0-9_]+" pinned "${source}")
list(TRANSFORM pinned REPLACE "\nPIN\\(" "")

if(KIND STREQUAL shared)
  set(table --dynamic)
endif()
execute_process(COMMAND ${NM} ${table} --extern-only --defined-only --portability ${LIBRARY}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^ \n]+ [A-Za-z] " exported "${listing}")
list(TRANSFORM exported REPLACE " .*" "")
list(REMOVE_ITEM exported ___asan_globals_registered)  # Clang's AddressSanitizer adds it

list(SORT pinned)
list(SORT exported)
if(NOT pinned OR NOT pinned STREQUAL exported)
  message(FATAL_ERROR "pinned: ${pinned}\nexported: ${exported}")
endif()
