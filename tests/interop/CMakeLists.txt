find_program(TARN_MAVEN mvn REQUIRED)

foreach(version IN ITEMS 2.0.0 2.1.1)
  add_test(
    NAME interop.paimon-${version}
    COMMAND
      "${TARN_MAVEN}" -B --no-transfer-progress -f "${CMAKE_CURRENT_SOURCE_DIR}/pom.xml"
      "-Dpaimon.version=${version}" "-Dinterop.build=${CMAKE_CURRENT_BINARY_DIR}/${version}"
      "-Dtarn=$<TARGET_FILE:tarn_cli>" "-Drclone=${PROJECT_BINARY_DIR}/tests/s3/server/bin/rclone" test
  )
  # Maven's local repository is not safe for two builds that download at once.
  set_tests_properties(
    interop.paimon-${version} PROPERTIES LABELS interop RESOURCE_LOCK maven TIMEOUT 1800
    FIXTURES_SETUP paimon-${version} FIXTURES_REQUIRED s3
    # The tests are too short to repay the optimising compiler or a concurrent collector.
    ENVIRONMENT "JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
  )
endforeach()
