file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(search ${sources})
target_link_libraries(${tests} PRIVATE tarn::c_shared ${CMAKE_DL_LIBS})
