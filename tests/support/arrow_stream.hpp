#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "support/arrow.hpp"

namespace tarn::test {

/// There must be at least one batch. Each lasts as long as the stream.
inline ArrowArrayStream stream_of_batches(std::vector<TestArray> batches) {
  struct State {
    std::vector<TestArray> batches;
    std::size_t next = 0;

    static State& of(ArrowArrayStream* stream) {
      return *static_cast<State*>(stream->private_data);
    }
  };
  auto* state = new State{std::move(batches)};
  return {[](ArrowArrayStream* stream, ArrowSchema* out) {
            *out = State::of(stream).batches[0].schema();
            return 0;
          },
          [](ArrowArrayStream* stream, ArrowArray* out) {
            State& self = State::of(stream);
            *out =
                self.next < self.batches.size() ? self.batches[self.next++].array() : ArrowArray{};
            return 0;
          },
          nullptr,
          [](ArrowArrayStream* stream) {
            delete &State::of(stream);
            stream->release = nullptr;
          },
          state};
}

/// A stream with one batch for each of `columns`.
inline ArrowArrayStream stream_of(const std::vector<TestArray>& columns) {
  std::vector<TestArray> batches;
  batches.reserve(columns.size());
  for (const TestArray& column : columns) batches.push_back(TestArray::batch({{"c", column}}));
  return stream_of_batches(std::move(batches));
}

}  // namespace tarn::test
