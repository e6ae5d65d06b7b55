# Creates or updates TARN_CONDA_PREFIX and puts it first in the search path. Sets
# tarn_uses_conda_prefix, unless no conda client is on PATH.
function(tarn_use_conda_prefix)
  set(packages
      benchmark cli11 croaring>=4 flatbuffers gtest libboost-headers libdeflate libparquet lz4-c
      nlohmann_json snappy xsimd>=13 xxhash zstd)
  string(SHA256 wanted "${packages}")
  set(stamp ${TARN_CONDA_PREFIX}/tarn-${wanted}.stamp)
  # The demo leaves out Arrow, which is most of the download. A later build adds it.
  if(TARN_BUILD_DEMO AND NOT tarn_builds_programs AND NOT EXISTS ${stamp})
    list(FILTER packages INCLUDE REGEX "^(croaring|libboost|nlohmann_json|xsimd|xxhash|zstd)")
    set(stamp ${TARN_CONDA_PREFIX}/tarn-demo-${wanted}.stamp)
  endif()

  if(NOT EXISTS ${stamp})
    find_program(TARN_CONDA NAMES micromamba mamba conda)
    if(NOT TARN_CONDA)
      return()
    endif()
    set(action create)
    if(EXISTS ${TARN_CONDA_PREFIX}/conda-meta)
      set(action install)
    endif()
    message(STATUS "Installing dependencies from conda-forge into ${TARN_CONDA_PREFIX}")
    execute_process(
      COMMAND ${TARN_CONDA} ${action} --yes --quiet --prefix ${TARN_CONDA_PREFIX}
              --override-channels --channel conda-forge ${packages}
      RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "${TARN_CONDA} could not install tarn's dependencies from conda-forge. "
                          "To build without it, configure with -DTARN_CONDA=OFF.")
    endif()
    file(TOUCH ${stamp})
  endif()

  set(CMAKE_PREFIX_PATH ${TARN_CONDA_PREFIX} ${CMAKE_PREFIX_PATH} PARENT_SCOPE)
  set(tarn_uses_conda_prefix ON PARENT_SCOPE)
endfunction()

# Tries to install an optional package, which conda-forge may not have for this platform.
function(tarn_add_to_conda_prefix package)
  find_program(TARN_CONDA NAMES micromamba mamba conda)
  if(TARN_CONDA)
    message(STATUS "Installing ${package} from conda-forge into ${TARN_CONDA_PREFIX}")
    execute_process(COMMAND ${TARN_CONDA} install --yes --quiet --prefix ${TARN_CONDA_PREFIX}
                            --override-channels --channel conda-forge --no-deps ${package})
  endif()
endfunction()
