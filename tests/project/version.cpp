// Holds tarn/version.hpp to the version in CMakeLists.txt. It only has to compile.

#include <tarn/version.hpp>

static_assert(tarn::version_string == BUILD_VERSION);
static_assert(tarn::version_number == BUILD_VERSION_NUMBER);
