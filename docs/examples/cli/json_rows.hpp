#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <tarn/table.hpp>

#include "host.hpp"

namespace cli {

/// A JSON value. Numbers keep their text, so that the column's type rounds them only once.
struct Cell {
  enum class Shape : std::uint8_t { scalar, array, object };

  std::string name;  ///< If this is a member of an object.
  Shape shape = Shape::scalar;
  tarn::Value value{};
  std::vector<Cell> children{};  ///< An object's are sorted by name.

  bool is_null() const { return shape == Shape::scalar && value.is_null(); }

  /// Null if there is no such member.
  const Cell* find(std::string_view member) const {
    const auto found = std::partition_point(children.begin(), children.end(),
                                            [&](const Cell& child) { return child.name < member; });
    return found != children.end() && found->name == member ? &*found : nullptr;
  }
};

/// Whether a finite `value` was rounded to an infinite `key`.
inline bool overflows(const tarn::Value& value, tarn::Datum key, const tarn::DataType& type) {
  if (!type.is_floating() || value.text().find_first_of("0123456789") == std::string::npos)
    return false;
  return type.kind() == tarn::TypeKind::float32 ? std::isinf(key.to_float())
                                                : std::isinf(key.to_double());
}

/// A cell as a value of a scalar type. Nothing stands for NULL, as it does for a null `cell`.
inline tarn::Result<std::optional<tarn::Key>> to_key(const Cell* cell, const tarn::DataType& type) {
  const auto refuse = [](std::string why) {
    return tarn::Error(tarn::ErrorCode::invalid_argument, std::move(why));
  };
  if (!cell || cell->is_null()) {
    if (type.nullable()) return std::nullopt;
    return refuse("the value is null or missing, but the type is " + type.to_string());
  }
  if (cell->shape != Cell::Shape::scalar) {
    return refuse("an array or object is not a value of " + type.to_string());
  }
  if (type.is_binary() && cell->value.kind() == tarn::Value::Kind::string) {
    TARN_TRY(const auto bytes, tarn::from_hex(cell->value.text()));
    return tarn::Key(tarn::as_text(bytes));
  }
  TARN_TRY(tarn::Key key, tarn::to_key(cell->value, type));
  if (overflows(cell->value, key, type)) {
    return refuse(tarn::quote(cell->value.text()) + " is too large for " +
                  type.with_nullable(true).to_string());
  }
  return key;
}

/// Python writes NaN and the infinities as bare words, which JSON lacks. This puts an empty
/// string of the same width in place of each, and gives their values by the number of strings
/// before.
inline std::map<std::size_t, double> take_bare_floats(std::string& line) {
  using Numbers = std::numeric_limits<double>;
  constexpr std::pair<std::string_view, double> words[] = {{"NaN", Numbers::quiet_NaN()},
                                                           {"Infinity", Numbers::infinity()},
                                                           {"-Infinity", -Numbers::infinity()}};
  std::map<std::size_t, double> found;
  if (line.find("NaN") == std::string::npos && line.find("Infinity") == std::string::npos)
    return found;
  std::size_t strings = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    for (const auto& [word, value] : words) {
      if (in_string || line.compare(at, word.size(), word) != 0) continue;
      line.replace(at, word.size(), "\"\"" + std::string(word.size() - 2, ' '));
      found[strings] = value;
    }
    if (line[at] == '"') {
      if (in_string) ++strings;
      in_string = !in_string;
    } else if (in_string && line[at] == '\\') {
      ++at;
    }
  }
  return found;
}

/// Builds one line's `Cell` from the events of nlohmann's parser.
class CellParser {
 public:
  static tarn::Result<Cell> parse(std::string line) {
    CellParser parser;
    parser.bare_floats_ = take_bare_floats(line);
    if (nlohmann::json::sax_parse(line.begin(), line.end(), &parser)) {
      return std::move(parser.open_[0].children[0]);
    }
    return tarn::Error(tarn::ErrorCode::invalid_argument, parser.fault_);
  }

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  // Zero arrives here only as "-0"; without a sign it is unsigned.
  bool number_integer(std::int64_t value) {
    return add(value == 0 ? tarn::Value::numeral("-0") : value);
  }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double /*value*/, const std::string& text) {
    return add(tarn::Value::numeral(text));
  }
  bool string(std::string& text) {
    const auto bare = bare_floats_.find(strings_++);
    return bare == bare_floats_.end() ? add(std::move(text)) : add(bare->second);
  }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Cell::Shape::object); }
  bool start_array(std::size_t /*size*/) { return open(Cell::Shape::array); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    if (bare_floats_.contains(strings_++)) return refuse("not JSON: a name needs quotes");
    name_ = std::move(name);
    return true;
  }
  bool end_object() {
    std::vector<Cell>& members = open_.back().children;
    std::sort(members.begin(), members.end(),
              [](const Cell& a, const Cell& b) { return a.name < b.name; });
    const auto twice =
        std::adjacent_find(members.begin(), members.end(),
                           [](const Cell& a, const Cell& b) { return a.name == b.name; });
    return twice == members.end() ? close() : refuse(tarn::quote(twice->name) + " appears twice");
  }
  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception& error) {
    constexpr int number_overflow = 406;
    if (error.id == number_overflow)
      return refuse(tarn::quote(token) + " is too large for any type");
    const std::string_view what = error.what();
    const std::size_t dash = what.find(" - ");
    return refuse("not JSON at character " + std::to_string(position) + ": " +
                  std::string(what.substr(dash == std::string_view::npos ? 0 : dash + 3, 200)));
  }

 private:
  bool add(tarn::Value value) {
    open_.back().children.push_back(
        {std::exchange(name_, {}), Cell::Shape::scalar, std::move(value)});
    return true;
  }
  bool open(Cell::Shape shape) {
    if (open_.size() > tarn::Limits().max_nesting_depth) return refuse("nested too deeply");
    open_.push_back({std::exchange(name_, {}), shape});
    return true;
  }
  bool close() {
    open_[open_.size() - 2].children.push_back(std::move(open_.back()));
    open_.pop_back();
    return true;
  }
  bool refuse(std::string why) {
    fault_ = std::move(why);
    return false;
  }

  std::vector<Cell> open_{1};  // the line itself, then each unfinished array or object
  std::string name_;
  std::string fault_;
  std::map<std::size_t, double> bare_floats_;
  std::size_t strings_ = 0;  // so far, names included
};

/// Calls `visit(row, id)`, which returns a `Status`, for each object of a JSON Lines file, and
/// returns their number. Blank lines are not rows. An absent member is NULL, but a column that no
/// row has is taken for a misspelling.
tarn::Result<std::uint64_t> for_each_row(const std::string& path, const tarn::Schema& schema,
                                         auto&& visit) {
  const auto refuse = [&](tarn::ErrorCode code, const std::string& why) {
    return tarn::Error(code, why).within(path);
  };
  constexpr auto invalid = tarn::ErrorCode::invalid_argument;
  std::ifstream in(path, std::ios::binary);
  if (!in) return refuse(tarn::ErrorCode::io, std::generic_category().message(errno));

  Progress progress;
  tarn::Schema unseen = schema;
  std::uint64_t rows = 0;
  std::string line;
  for (std::uint64_t number = 1; std::getline(in, line); ++number) {
    if (number == 1 && (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff"))) {
      return refuse(invalid, "the file is UTF-16; save it as UTF-8");
    }
    if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const auto take_row = [&]() -> tarn::Status {
      // The parser would take a NUL for the end of the line.
      if (line.find('\0') != std::string::npos)
        return tarn::Error(invalid, "a NUL byte is not JSON");
      TARN_TRY(const Cell row, CellParser::parse(line));
      if (row.shape != Cell::Shape::object)
        return tarn::Error(invalid, "a row must be a JSON object");
      std::erase_if(unseen, [&](const tarn::Field& field) { return row.find(field.name); });
      return visit(row, rows++);
    };
    if (auto taken = take_row(); !taken) {
      return std::move(taken).error().within(path + ": line " + std::to_string(number));
    }
    if (rows % 4096 == 0) progress.show("rows read", rows);
  }
  if (in.bad()) return refuse(tarn::ErrorCode::io, std::generic_category().message(errno));
  if (rows != 0 && !unseen.empty()) {
    return refuse(invalid, "no row has the column " + tarn::quote(unseen[0].name));
  }
  return rows;
}

}  // namespace cli
