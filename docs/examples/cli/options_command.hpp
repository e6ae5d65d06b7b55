#pragma once

#include <tarn/table.hpp>

#include "commands.hpp"

namespace cli {

inline const char* describe(tarn::ReadOption::Handling handling) {
  using Handling = tarn::ReadOption::Handling;
  switch (handling) {
    case Handling::view:
      return "chooses the snapshot or branch";
    case Handling::query:
      return "obeyed";
    case Handling::stored:
      return "obeyed as stored";
    case Handling::refused:
      return "refused";
    case Handling::access:
      return "refused unless the host applies it";
    case Handling::host:
      return "left to the host";
  }
  return "";
}

inline void add_options_command(Commands& commands) {
  commands.add("options", "List Paimon's options that change what a read returns", [](Output&) {
    Report list = Report::array();
    for (const tarn::ReadOption& option : tarn::read_options()) {
      list.push_back({{"key", option.key},
                      {"handling", describe(option.handling)},
                      {"default", option.usual},
                      {"older_keys", option.older_keys}});
    }
    return Report{{"options", list}};
  });
}

}  // namespace cli
