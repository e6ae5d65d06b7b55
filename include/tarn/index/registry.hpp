#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/index/kind.hpp>

namespace tarn::inline v1 {

/// The kinds of index that a host links. Where several cover a row, a scan asks the one that was
/// added first. Once filled, many threads may share it.
class IndexKinds {
 public:
  /// It takes the place of a kind that has the same name, and is composite or not alike.
  IndexKinds& add(IndexKind kind) {
    const auto same = std::find_if(kinds_.begin(), kinds_.end(), [&](const IndexKind& known) {
      return known.name == kind.name && known.is_composite == kind.is_composite;
    });
    (same == kinds_.end() ? kinds_.emplace_back() : *same) = std::move(kind);
    return *this;
  }

  std::span<const IndexKind> all() const { return kinds_; }

  /// Null if there is none.
  const IndexKind* find(std::string_view name, bool is_composite = false) const {
    for (const IndexKind& kind : kinds_) {
      if (kind.name == name && kind.is_composite == is_composite) return &kind;
    }
    return nullptr;
  }

  /// The kind that can open a file: see `IndexKind::recognises`. Null if there is none.
  const IndexKind* recognise(Bytes head, Bytes tail, const Field& column) const {
    for (const IndexKind& kind : kinds_) {
      if (kind.is_composite != is_composite_key(column)) continue;
      if (kind.recognises && kind.open && kind.recognises(head, tail, column)) return &kind;
    }
    return nullptr;
  }

  /// For `MaintenanceHost::families`.
  std::vector<std::shared_ptr<const IndexFamily>> families() const {
    std::vector<std::shared_ptr<const IndexFamily>> out;
    for (const IndexKind& kind : kinds_) {
      if (kind.family) out.push_back(kind.family);
    }
    return out;
  }

 private:
  std::vector<IndexKind> kinds_;
};

}  // namespace tarn::inline v1
