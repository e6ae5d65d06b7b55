#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include <sys/wait.h>

#include "support/files.hpp"

namespace tarn::test {

struct Outcome {
  int status;  ///< -1 if the program was killed.
  std::string out;
  std::string err;
};

/// Runs a program from the folder above goldens/, where the paths inside the goldens start.
inline Outcome run_from_root(const std::vector<std::string>& words) {
  const auto shell_word = [](const std::string& word) {
    std::string quoted = " '";
    for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + "'";
  };
  const TempFolder scratch;
  std::string command = "cd" + shell_word(golden("..")) + " && exec";
  for (const std::string& word : words) command += shell_word(word);
  command += " >" + shell_word(scratch / "out") + " 2>" + shell_word(scratch / "err");
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(scratch / "out"),
          read_text(scratch / "err")};
}

}  // namespace tarn::test
