# The program against a real S3 server on loopback: rclone, which the first test installs.

if(NOT TARN_INTEROP)
  return()
endif()

if(NOT TARGET tarn_parquet)
  tarn_skip_test(s3.scan "Arrow's Parquet library was not found")
  set_tests_properties(s3.scan PROPERTIES LABELS interop)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_program(TARN_CONDA NAMES micromamba mamba conda REQUIRED)
set(server ${CMAKE_CURRENT_BINARY_DIR}/server)

add_test(NAME s3.install
  COMMAND sh -c [[test -x "$1/bin/rclone" || "$0" create --yes --quiet --prefix "$1" \
                  --override-channels --channel conda-forge 'rclone>=1.70']] ${TARN_CONDA} ${server})
set_tests_properties(s3.install PROPERTIES LABELS interop FIXTURES_SETUP s3 TIMEOUT 900)

add_test(NAME s3.scan COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/scan_test.py)
set_tests_properties(s3.scan PROPERTIES LABELS interop FIXTURES_REQUIRED s3 TIMEOUT 600
  ENVIRONMENT "TARN=$<TARGET_FILE:tarn_cli>;RCLONE=${server}/bin/rclone")
