// libFuzzer's entry points, for every target:
//   tarn_fuzz --list
//   tarn_fuzz --target=NAME --write-seeds=FOLDER
//   tarn_fuzz --target=NAME [libFuzzer's arguments]

#include <cstdlib>
#include <iostream>

#include "fuzz/target.hpp"
#include "support/files.hpp"

namespace {

using namespace tarn::test;

const fuzz::Target* chosen = nullptr;

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const std::string_view argument : std::span(*argv, static_cast<std::size_t>(*argc))) {
    for (const fuzz::Target& target : fuzz::all_targets()) {
      if (argument == "--list") std::cout << target.name << '\n';
      if (argument == "--target=" + target.name) chosen = &target;
    }
    if (argument == "--list") std::exit(0);
    if (!chosen || !argument.starts_with("--write-seeds=")) continue;
    int count = 0;
    for (const fuzz::Input& seed : chosen->fuzzing_seeds()) {
      write_file(tarn::detail::concat(argument.substr(argument.find('=') + 1), "/seed-", count++),
                 tarn::as_bytes(seed.to_file()));
    }
    std::exit(0);
  }
  if (chosen) return 0;
  std::cerr << "give --target=NAME, with a name from --list\n";
  std::exit(2);
}

/// Mostly changes the body alone: a changed line seldom parses.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  const auto start = static_cast<std::size_t>(std::find(data, data + size, 0) - data) + 1;
  if (start >= std::min(size, room) || seed % 8 == 0) return LLVMFuzzerMutate(data, size, room);
  // Offsets and lengths survive a change that keeps the size, so make half of the changes so.
  const std::size_t body_room = seed % 2 == 0 ? room - start : std::min(size, room) - start;
  const std::size_t body_size =
      LLVMFuzzerMutate(data + start, std::min(size, room) - start, body_room);
  return start + (seed % 2 == 0 ? body_size : body_room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::Probe probe(chosen->fuzzing_codecs());
  chosen->run(fuzz::Input::parse(std::as_bytes(std::span(data, size))), probe);
  return 0;
}
