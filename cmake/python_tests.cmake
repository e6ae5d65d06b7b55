# The fixture `name` installs this folder's requirements.txt into ${venv}.
macro(tarn_add_python_environment name)
  find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
  set(venv ${CMAKE_CURRENT_BINARY_DIR}/venv)
  add_test(NAME ${name}.install
    COMMAND sh -c [["$0" -m venv "$1" && "$1/bin/pip" install --quiet --no-compile -r "$2"]]
            ${Python3_EXECUTABLE} ${venv} ${CMAKE_CURRENT_SOURCE_DIR}/requirements.txt)
  set_tests_properties(${name}.install PROPERTIES LABELS interop FIXTURES_SETUP ${name} TIMEOUT 900)
endmacro()
