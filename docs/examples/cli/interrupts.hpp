#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>

namespace cli {

/// While one exists, Ctrl-C, a hang-up or SIGTERM sets a flag, so that the work can remove its
/// files. The same signal again ends the process. A signal that is ignored, as by `nohup`, stays
/// so.
class Interrupts {
 public:
  Interrupts() {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      ::sigaction(numbers[i], nullptr, &before_[i]);
      if (before_[i].sa_handler == SIG_IGN) continue;
      struct sigaction action{};
      action.sa_handler = [](int number) {
        caught_signal = number;
        has_caught = true;
      };
      action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
      ::sigaction(numbers[i], &action, nullptr);
    }
  }
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts() {
    for (std::size_t i = 0; i < numbers.size(); ++i) ::sigaction(numbers[i], &before_[i], nullptr);
  }

  /// For `Context::cancelled`.
  static const std::atomic<bool>* flag() { return &has_caught; }

  /// Lets a signal that was caught have its usual effect, now that there is nothing to remove.
  static void pass_on() {
    if (has_caught) static_cast<void>(std::raise(caught_signal));
  }

 private:
  static constexpr std::array numbers{SIGINT, SIGTERM, SIGHUP};

  static inline std::atomic<bool> has_caught = false;
  static inline std::atomic<int> caught_signal = 0;
  std::array<struct sigaction, numbers.size()> before_{};
};

}  // namespace cli
