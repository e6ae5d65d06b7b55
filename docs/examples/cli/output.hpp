#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "report.hpp"

namespace cli {

/// Lines of aligned columns. A column is as wide as the widest cell that it has had so far.
class TextTable {
 public:
  void add(std::vector<std::string> cells) {
    widths_.resize(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      widths_[i] = std::max(widths_[i], width_of(cells[i]));
      size_ += cells[i].size() + 2;
    }
    rows_.push_back(std::move(cells));
  }

  /// About how much text is waiting.
  std::size_t size() const { return size_; }

  void move_to(std::string& out) {
    for (const auto& cells : std::exchange(rows_, {})) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        out += cells[i];
        if (i + 1 < cells.size()) out.append(widths_[i] - width_of(cells[i]) + 2, ' ');
      }
      out += '\n';
    }
    size_ = 0;
  }

 private:
  static std::size_t width_of(const std::string& text) {
    const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
    return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
  }

  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
  std::size_t size_ = 0;
};

/// A command's standard output: any number of rows, in bounded memory, and then its report.
class Output {
 public:
  enum class Form : std::uint8_t { text, json, json_lines };

  explicit Output(Form form) : form_(form) {}

  Form form() const { return form_; }

  /// At most once. In JSON the rows become the report's first member, `rows`. In JSON Lines they
  /// take the report's place.
  void begin_rows(const std::vector<std::string>& columns) {
    has_rows_ = true;
    for (const std::string& name : columns) {
      labels_.push_back(form_ == Form::text ? tarn::printable(name) : to_json(name) + ':');
    }
    if (form_ == Form::text) table_.add(labels_);
    if (form_ == Form::json) pending_ = R"({"rows":[)";
  }

  /// One cell for each column.
  tarn::Status add_row(std::span<const Report> cells) {
    if (form_ == Form::text) {
      add_text_row(cells);
    } else {
      add_json_row(cells);
    }
    return pending_.size() + table_.size() < flush_size ? tarn::Status() : flush();
  }

  /// Ends the output, and passes on the command's failure or its own.
  tarn::Status finish(const tarn::Result<Report>& report) {
    if (!report) {
      // The rows so far must not pass for the answer, and in JSON Lines even none would.
      if (started_ || (has_rows_ && form_ == Form::json_lines)) std::puts("<incomplete>");
      std::fflush(stdout);
      return report.error();
    }
    if (form_ == Form::text) {
      table_.move_to(pending_);
      if (has_rows_) pending_ += '\n';
      append_text(pending_, *report, "", "");
    } else if (!has_rows_) {
      pending_ = to_json(*report) + '\n';
    } else if (form_ == Form::json) {
      pending_ += (report->empty() ? "]" : "],") + to_json(*report).substr(1) + '\n';
    }
    return flush();
  }

 private:
  static constexpr std::size_t flush_size = 64 << 10;

  void add_text_row(std::span<const Report> cells) {
    std::vector<std::string> texts;
    for (const Report& cell : cells) texts.push_back(cell.is_null() ? "NULL" : to_text(cell));
    table_.add(std::move(texts));
  }

  void add_json_row(std::span<const Report> cells) {
    if (form_ == Form::json && !std::exchange(first_row_, false)) pending_ += ',';
    pending_ += '{';
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (i != 0) pending_ += ',';
      pending_ += labels_[i];
      pending_ += to_json(cells[i]);
    }
    pending_ += form_ == Form::json ? "}" : "}\n";
  }

  tarn::Status flush() {
    table_.move_to(pending_);
    started_ = true;
    if (std::fwrite(pending_.data(), 1, pending_.size(), stdout) != pending_.size() ||
        std::fflush(stdout) != 0) {
      return tarn::Error(tarn::ErrorCode::io, "cannot write to standard output");
    }
    pending_.clear();
    return {};
  }

  Form form_;
  std::vector<std::string> labels_;  // headings, or JSON keys with their colons
  TextTable table_;
  std::string pending_;
  bool has_rows_ = false;
  bool first_row_ = true;
  bool started_ = false;
};

}  // namespace cli
