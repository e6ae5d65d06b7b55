# docs/examples/spark on a local cluster. It downloads about 500 MB, so it has a preset of its own.

if(NOT TARN_SPARK)
  return()
endif()

find_program(TARN_MAVEN mvn REQUIRED)
tarn_add_python_environment(spark)
set_tests_properties(spark.install PROPERTIES LABELS spark)

set(jars ${CMAKE_CURRENT_BINARY_DIR}/jars)
add_test(NAME spark.connector
  COMMAND ${TARN_MAVEN} -B --no-transfer-progress --quiet
          org.apache.maven.plugins:maven-dependency-plugin:3.9.0:copy
          -Dartifact=org.apache.paimon:paimon-spark-4.0_2.13:2.1.0 -DoutputDirectory=${jars})
set_tests_properties(spark.connector PROPERTIES LABELS spark FIXTURES_SETUP spark TIMEOUT 900)

add_test(NAME spark.cluster
  COMMAND ${venv}/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/cluster_test.py)
set_tests_properties(spark.cluster PROPERTIES LABELS spark FIXTURES_REQUIRED spark TIMEOUT 1200
  ENVIRONMENT "TARN=$<TARGET_FILE:tarn_cli>;PAIMON_JARS=${jars}")
