cmake_minimum_required(VERSION 3.25)

# A folder of include/tarn may include itself and the rows above its own.
set(rows
    "core" "io codec types simd" "rows arrow" "sst meta avro vortex" "file_index split" "global_index"
    "table" "scan maintenance" "c")

set(above "")
foreach(row IN LISTS rows)
  separate_arguments(row)
  foreach(folder IN LISTS row)
    set(allowed_${folder} ${above} ${folder})
  endforeach()
  list(APPEND above ${row})
endforeach()

file(GLOB_RECURSE headers RELATIVE ${root}/include/tarn ${root}/include/tarn/*)
foreach(header IN LISTS headers)
  string(REGEX MATCH "^[a-z_]+" folder ${header})
  file(STRINGS ${root}/include/tarn/${header} includes REGEX "^#include <tarn/")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE "^#include <tarn/([a-z_]+).*" "\\1" used ${line})
    if(NOT used IN_LIST allowed_${folder})
      message(SEND_ERROR "${header} may not have ${line}")
    endif()
  endforeach()
endforeach()
