#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/arrow/c_abi.hpp>
#include <tarn/core/bytes.hpp>

namespace tarn::test {

/// An Arrow array and its schema, laid out by hand. Copies share them.
class TestArray {
 public:
  /// The first buffer, for validity, is implied.
  TestArray(std::string format, std::size_t length, std::vector<ByteVector> buffers = {},
            std::vector<TestArray> children = {})
      : node_(std::make_shared<Node>(
            Node{std::move(format), {}, std::move(buffers), std::move(children)})) {
    Node& node = *node_;
    node.buffers.emplace(node.buffers.begin());
    for (const ByteVector& buffer : node.buffers) node.pointers.push_back(buffer.data());
    for (TestArray& child : node.children) {
      node.schemas.push_back(&child.schema());
      node.arrays.push_back(&child.array());
    }
    node.schema = {node.format.c_str(),
                   "",
                   nullptr,
                   ARROW_FLAG_NULLABLE,
                   std::ssize(node.schemas),
                   node.schemas.data(),
                   nullptr,
                   [](ArrowSchema*) {}};
    node.array = {static_cast<std::int64_t>(length),
                  0,
                  0,
                  std::ssize(node.pointers),
                  std::ssize(node.arrays),
                  node.pointers.data(),
                  node.arrays.data(),
                  nullptr,
                  [](ArrowArray*) {}};
  }

  template <class T>
  static ByteVector raw(const std::vector<T>& values) {
    const Bytes bytes = std::as_bytes(std::span(values));
    return {bytes.begin(), bytes.end()};
  }
  template <class T>
  static TestArray numbers(std::string format, const std::vector<T>& values) {
    return {std::move(format), values.size(), {raw(values)}};
  }
  static TestArray strings(const std::vector<std::string>& values) {
    std::vector<std::int32_t> offsets{0};
    std::vector<char> text;
    for (const std::string& value : values) {
      text.insert(text.end(), value.begin(), value.end());
      offsets.push_back(static_cast<std::int32_t>(text.size()));
    }
    return {"u", values.size(), {raw(offsets), raw(text)}};
  }
  static TestArray list(const std::vector<std::int32_t>& offsets, const TestArray& elements) {
    return {"+l", offsets.size() - 1, {raw(offsets)}, {elements}};
  }
  static TestArray map(const std::vector<std::int32_t>& offsets, const TestArray& keys,
                       const TestArray& values) {
    return {"+m", offsets.size() - 1, {raw(offsets)}, {batch({{"key", keys}, {"value", values}})}};
  }
  static TestArray batch(const std::vector<std::pair<std::string, TestArray>>& columns) {
    std::vector<TestArray> children;
    for (const auto& [name, column] : columns) {
      column.node_->name = name;
      column.schema().name = column.node_->name.c_str();
      children.push_back(column);
    }
    return {"+s", static_cast<std::size_t>(columns[0].second.array().length), {}, children};
  }

  /// Call it before `sliced`.
  TestArray with_nulls(const std::vector<std::size_t>& rows) const {
    ByteVector& bits = node_->buffers[0];
    bits.assign(static_cast<std::size_t>(array().length + 7) / 8, std::byte{0xff});
    for (const std::size_t row : rows) bits[row / 8] &= ~(std::byte{1} << row % 8);
    node_->pointers[0] = bits.data();
    array().null_count = -1;
    return *this;
  }
  TestArray sliced(std::int64_t offset, std::int64_t length) const {
    array().offset += offset;
    array().length = length;
    return *this;
  }
  TestArray with_dictionary(const TestArray& values) const {
    node_->children.push_back(values);
    schema().dictionary = &values.schema();
    array().dictionary = &values.array();
    return *this;
  }

  ArrowSchema& schema() const { return node_->schema; }
  ArrowArray& array() const { return node_->array; }

 private:
  struct Node {
    std::string format;
    std::string name;
    std::vector<ByteVector> buffers;
    std::vector<TestArray> children;
    std::vector<const void*> pointers{};
    std::vector<ArrowSchema*> schemas{};
    std::vector<ArrowArray*> arrays{};
    ArrowSchema schema{};
    ArrowArray array{};
  };

  std::shared_ptr<Node> node_;
};

}  // namespace tarn::test
