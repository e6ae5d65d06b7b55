# Looks for the dependencies and reports the missing ones, leaving no target or cached path behind.

get_cmake_property(cached_before CACHE_VARIABLES)
tarn_find_dependencies()
get_cmake_property(cached CACHE_VARIABLES)
list(REMOVE_ITEM cached ${cached_before})
foreach(name IN LISTS cached)
  unset(${name} CACHE)
endforeach()
set(tarn_missing ${tarn_missing} PARENT_SCOPE)
