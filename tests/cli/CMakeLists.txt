add_test(NAME cli.global_index COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/global_index.sh
                                       $<TARGET_FILE:tarn_cli> ${PROJECT_SOURCE_DIR}/goldens)
