#pragma once

#include <ostream>
#include <string>

#include <tarn/io/file_source.hpp>
#include <tarn/vortex/reader.hpp>
#include <tarn/vortex/writer.hpp>

#include "support/files.hpp"
#include "support/random.hpp"

namespace tarn::inline v1::vortex {

inline void PrintTo(const DType& type, std::ostream* out) { *out << type.to_string(); }

}  // namespace tarn::inline v1::vortex

namespace tarn::test {

namespace dtypes = vortex::dtypes;
using vortex::DType;
using vortex::PType;
using vortex::TimeUnit;

inline constexpr vortex::ReadOptions keep_unknown{.unknown_ids = vortex::UnknownIds::keep_opaque};

inline DType golden_dtype(const std::string& name) {
  return ok(vortex::read_dtype(ok(FileSource::open(golden("vortex/" + name + ".vortex")))));
}

inline ByteVector serialized(const DType& type, const vortex::Extensions& extensions = {}) {
  MemorySink sink;
  ok(ok(vortex::DTypeWriter::create(type, extensions)).write(sink));
  return sink.take();
}

inline DType opaque(std::string id, DType storage, ByteVector bytes = {}) {
  return ok(dtypes::extension(std::move(id), std::move(storage),
                              vortex::OpaqueMetadata{std::move(bytes)}));
}

inline DType random_dtype(Random& random, int depth);

inline std::vector<vortex::Member> random_members(Random& random, int depth) {
  const std::string names[] = {"", "a", "id", "名前", "with space", "four"};
  std::vector<vortex::Member> members;
  for (auto left = random.below(4); left > 0; --left) {
    const auto type_id = static_cast<std::uint8_t>(30 * left + random.below(30));
    members.push_back({random.pick(names), random_dtype(random, depth - 1), type_id});
  }
  return members;
}

/// Any kind, with extensions that are temporal or opaque.
inline DType random_dtype(Random& random, int depth) {
  const std::string zones[] = {"", "UTC", "+05:30", "Mars/Olympus", "日本"};
  const auto unit = static_cast<TimeUnit>(random.below(4));
  const auto make = [&] {
    switch (random.below(depth == 0 ? 11 : 23)) {
      case 0:
        return dtypes::null();
      case 1:
        return dtypes::boolean();
      case 2:
        return dtypes::primitive(static_cast<PType>(random.below(11)));
      case 3: {
        const auto precision = static_cast<int>(random.between(1, 76));
        return ok(dtypes::decimal(precision, static_cast<int>(random.between(-128, precision))));
      }
      case 4:
        return dtypes::utf8();
      case 5:
        return dtypes::binary();
      case 6:
        return dtypes::variant();
      case 7:
        return ok(dtypes::date(random.one_in(2) ? TimeUnit::days : TimeUnit::milliseconds));
      case 8:
        return ok(dtypes::time(unit));
      case 9:
        return ok(dtypes::duration(unit));
      case 10:
        return ok(dtypes::timestamp(unit, random.pick(zones)));
      case 11:
      case 12:
        return dtypes::list(random_dtype(random, depth - 1));
      case 13:
      case 14: {
        const auto size = static_cast<std::uint32_t>(random.below(70'000));
        return dtypes::fixed_size_list(random_dtype(random, depth - 1), size);
      }
      case 15:
      case 16:
        return ok(dtypes::tagged_union(random_members(random, depth)));
      case 17: {
        const bool sorted = random.one_in(2);
        return ok(dtypes::map(dtypes::utf8(), random_dtype(random, depth - 1), sorted));
      }
      case 18:
      case 19: {
        ByteVector bytes(random.below(9));
        for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.next());
        return opaque("acme.thing", random_dtype(random, depth - 1), bytes);
      }
      default:
        return dtypes::structure(random_members(random, depth));
    }
  };
  const DType type = make();
  return type.with_nullable(random.one_in(2));
}

}  // namespace tarn::test
