#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <tarn/core/context.hpp>
#include <tarn/file_index/detail/bloom/xxhash.hpp>
#include <tarn/file_index/detail/key_layout.hpp>

namespace tarn::inline v1::detail::file_index {

/// Encodes a column as its distinct keys and a code for each row, at four bytes a row.
class KeyDictionary {
 public:
  static constexpr std::uint32_t null_code = UINT32_MAX;

  KeyDictionary(const DataType& type, const Context& context)
      : layout_(type),
        codes_(context.memory),
        slots_(context.memory),
        words_(context.memory),
        text_(context.memory),
        ends_(context.memory) {
    ends_.push_back(0);
    rebuild(64);
  }

  const KeyLayout& layout() const { return layout_; }

  Status add(std::span<const std::optional<Datum>> values) {
    TARN_CHECK(check_rows_fit_format(codes_.size() + values.size()));
    for (const auto& value : values) {
      std::int64_t number = 0;
      if (value && !layout_.to_key(*value, number)) return layout_.refuse(*value);
      codes_.push_back(value ? intern(number, value->bytes) : null_code);
    }
    return check_payload_size(text_.size());
  }

  struct Encoded {
    PodVector<Datum> keys;           ///< Ascending. Their bytes lie in the dictionary.
    PodVector<std::uint32_t> codes;  ///< For each row, its key's index or `null_code`.
  };

  /// Leaves the dictionary with no rows.
  Encoded encode() {
    std::pmr::memory_resource* const memory = codes_.memory();
    PodVector<Datum> keys(words_.size(), memory);
    for (std::uint32_t id = 0; id < keys.size(); ++id) keys[id] = key_of(id);
    const auto order = sorted_order(keys, layout_, memory);
    PodVector<std::uint32_t> ranks(order.size(), memory);
    for (std::uint32_t rank = 0; rank < order.size(); ++rank) {
      keys[rank] = key_of(order[rank]);
      ranks[order[rank]] = rank;
    }
    for (std::uint32_t& code : codes_) code = code == null_code ? code : ranks[code];
    return {std::move(keys), std::move(codes_)};
  }

 private:
  /// A number, or the hash of some bytes, and the id that the key got when it first came.
  struct Slot {
    std::uint64_t word;
    std::uint32_t id;
  };

  Datum key_of(std::uint32_t id) const {
    if (layout_.width() != 0) return static_cast<std::int64_t>(words_[id]);
    return text_of(id);
  }
  std::string_view text_of(std::uint32_t id) const {
    return as_text(text_.bytes().subspan(ends_[id], ends_[id + 1] - ends_[id]));
  }

  std::size_t home_of(std::uint64_t word) const {
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    return ((word ^ word >> 29) * 0xbf58476d1ce4e5b9 >> 32) & (slots_.size() - 1);
  }

  std::uint32_t intern(std::int64_t number, std::string_view bytes) {
    const bool is_text = layout_.width() == 0;
    const std::uint64_t word = is_text ? xxhash64(bytes) : static_cast<std::uint64_t>(number);
    std::size_t at = home_of(word);
    for (; slots_[at].id != null_code; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.word == word && (!is_text || text_of(slot.id) == bytes)) return slot.id;
    }
    const auto id = static_cast<std::uint32_t>(words_.size());
    slots_[at] = {word, id};
    words_.push_back(word);
    if (is_text) {
      text_.append(as_bytes(bytes));
      ends_.push_back(text_.size());
    }
    // A small table is kept sparse: a second probe is a mispredicted branch.
    if (words_.size() * (slots_.size() < 16384 ? 8 : 2) > slots_.size()) rebuild(2 * slots_.size());
    return id;
  }

  void rebuild(std::size_t size) {
    slots_ = PodVector<Slot>(size, slots_.memory());
    std::fill(slots_.begin(), slots_.end(), Slot{0, null_code});
    for (std::uint32_t id = 0; id < words_.size(); ++id) {
      std::size_t at = home_of(words_[id]);
      while (slots_[at].id != null_code) at = (at + 1) & (size - 1);
      slots_[at] = {words_[id], id};
    }
  }

  KeyLayout layout_;
  PodVector<std::uint32_t> codes_;
  PodVector<Slot> slots_;
  PodVector<std::uint64_t> words_;  // by id
  ByteWriter text_;
  PodVector<std::size_t> ends_;
};

}  // namespace tarn::inline v1::detail::file_index
