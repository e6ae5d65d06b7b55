file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(vortex ${sources})

# FlatBuffers' own verifier is an outside check on the writer. Without it, that test is skipped.
find_path(TARN_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
if(TARN_FLATBUFFERS_INCLUDE_DIR)
  target_include_directories(vortex_test SYSTEM PRIVATE ${TARN_FLATBUFFERS_INCLUDE_DIR})
endif()
