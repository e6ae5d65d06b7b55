cmake_minimum_required(VERSION 3.25)

# Every block of C or C++ in the manual must be an excerpt of a source file that the tests build and
# run, and every link to a file must lead to one.

function(read_without_spacing path out)
  file(READ ${path} text)
  string(REGEX REPLACE "[ \t\r\n]+" " " text "${text}")
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

set(code "")
file(GLOB_RECURSE sources ${root}/tests/*.[ch] ${root}/tests/*.[ch]pp ${root}/docs/*.[ch]
     ${root}/docs/*.[ch]pp)
foreach(source IN LISTS sources)
  read_without_spacing(${source} text)
  string(APPEND code " ${text}")
endforeach()

file(GLOB_RECURSE pages ${root}/docs/*.md)
foreach(page ${root}/README.md ${root}/goldens/README.md ${pages})
  read_without_spacing(${page} text)
  cmake_path(GET page PARENT_PATH folder)
  string(REGEX MATCHALL "\\]\\([A-Za-z0-9_./-]+[#)]" links "${text}")
  # An unmatched bracket would stop CMake from splitting the list.
  string(REGEX REPLACE "[]()#]" "" links "${links}")
  foreach(link IN LISTS links)
    if(NOT EXISTS ${folder}/${link})
      message(SEND_ERROR "${page} links to ${link}, which does not exist")
    endif()
  endforeach()

  while(text MATCHES "```c(pp)? (.*)")
    set(text "${CMAKE_MATCH_2}")
    string(FIND "${text}" " ```" end)
    string(SUBSTRING "${text}" 0 ${end} block)
    string(FIND "${code}" "${block}" found)
    if(found EQUAL -1)
      message(SEND_ERROR "${page} has code that no test runs: ${block}")
    endif()
  endwhile()
endforeach()
