# tarn::dispatch defines tarn::dispatched_kernels(). xsimd offers only the instruction sets that the
# compiler's flags enable, so each one beyond the baseline needs a source file with its own flags.

tarn_compiled_source(dispatch baseline)
add_library(tarn_dispatch STATIC EXCLUDE_FROM_ALL ${baseline})
add_library(tarn::dispatch ALIAS tarn_dispatch)
target_link_libraries(tarn_dispatch PUBLIC tarn::tarn)
set_target_properties(tarn_dispatch PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME dispatch)
# Unoptimised, avx2.ipp would export its copies of shared inline functions such as std::popcount,
# and the linker could hand them to code that runs on an older processor.
target_compile_options(tarn_dispatch PRIVATE -O2)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tarn_compiled_source(avx2 avx2)
  target_sources(tarn_dispatch PRIVATE ${avx2})
  set_source_files_properties(${avx2} PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma;-mbmi;-mbmi2;-mpopcnt")
endif()
