#include <set>

#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>

#include "split/split_goldens.hpp"
#include "support/allocations.hpp"
#include "support/random.hpp"

namespace tarn::test {
namespace {

Split golden_split(const std::string& name, const std::string& release = "2.0.0") {
  return ok(decode_split(read_file(split_golden(name, release))));
}

/// Also checks the promised bound on memory.
Result<Split> decode_within_bound(Bytes bytes) {
  const Buffer borrowed{bytes};
  const std::size_t before = bytes_allocated;
  auto split = decode_split(borrowed);
  EXPECT_LE(bytes_allocated - before, 31 * bytes.size() + 1024);
  EXPECT_EQ(view_split(bytes).ok(), split.ok());
  return split;
}

/// `bytes`, with `replacement` written `skip` bytes after the end of the first `landmark`.
ByteVector patched(ByteVector bytes, std::string_view landmark, std::size_t skip,
                   const std::string& replacement) {
  const std::size_t at = as_text(bytes).find(landmark);
  EXPECT_NE(at, std::string_view::npos);
  detail::copy_bytes(bytes.data() + at + landmark.size() + skip, hex(replacement));
  return bytes;
}

TEST(Split, GoldensHaveJavasValuesAndEncodeToJavasBytes) {
  for (const auto& [release, version] : {std::pair{"2.0.0", 8}, {"2.1.1", 9}}) {
    const auto cases = split_cases(release)["splits"];
    ASSERT_GE(cases.size(), 12U);
    for (const auto& one : cases) {
      const std::string path = split_golden(one["file"], release);
      SCOPED_TRACE(path);
      const ByteVector bytes = read_file(path);
      const Outcome shown = inspect(path);
      if (one.contains("refusal")) {
        const std::string words = one["refusal"];
        EXPECT_TRUE(fails(decode_split(bytes), ErrorCode::unsupported, words));
        EXPECT_EQ(shown.status, 1);
        EXPECT_NE(shown.err.find(words), std::string::npos);
        continue;
      }
      const auto ours = nlohmann::json::parse(shown.out);
      for (const auto& [key, value] : one["fields"].items()) EXPECT_EQ(ours.at(key), value) << key;
      EXPECT_EQ(ours.at("version"), one["fields"].value("version", version));

      Split split = ok(decode_split(bytes));
      if (split.encoding.version == version) {
        EXPECT_EQ(to_hex(ok(encode_split(split))), to_hex(bytes));
      } else {
        EXPECT_TRUE(fails(encode_split(split), ErrorCode::unsupported, "cannot be written"));
        split.encoding.version = 9;
        EXPECT_TRUE(ok(decode_split(ok(encode_split(split)))) == split);
      }
    }
  }
}

TEST(Split, AnIndexQueryGivesItsDataSplitAndItsIndexFiles) {
  const std::string path = golden("index-query/split.bin");
  const auto java = nlohmann::json::parse(read_text(golden("index-query/case.json")));
  auto ours = nlohmann::json::parse(inspect(path).out);
  EXPECT_EQ(ours.at("class"), "IndexQuerySplit");
  for (const auto& [key, value] : java["fields"].items()) EXPECT_EQ(ours.at(key), value) << key;
  std::set<nlohmann::json> files;
  for (const auto& index : ours.at("indexes")) {
    const auto field = nlohmann::json::parse(index.at("fields_json").at(0).get<std::string>());
    for (auto file : index.at("files")) {
      file.update(
          {{"type", index.at("type")}, {"field_id", field.at("id")}, {"rows", index.at("rows")}});
      files.insert(file);
    }
  }
  EXPECT_EQ(files,
            std::set<nlohmann::json>(java["index_files"].begin(), java["index_files"].end()));

  const ByteVector bytes = read_file(path);
  const auto with_extra_rows = [&](const std::string& range) {
    return decode_split(hex(to_hex(Bytes(bytes).first(bytes.size() - 4)) + "00000001" + range));
  };
  EXPECT_EQ(ok(with_extra_rows("0000000000000028 0000000000000031")).index_query->extra_rows,
            (std::vector<RowRange>{{40, 49}}));
  EXPECT_TRUE(
      fails(with_extra_rows("0000000000000002 0000000000000001"), ErrorCode::corrupt, "inverted"));

  Split split = ok(decode_within_bound(bytes));
  EXPECT_TRUE(fails(encode_split(split), ErrorCode::unsupported, "reset index_query"));
  split.index_query.reset();
  EXPECT_TRUE(ok(decode_split(ok(encode_split(split)))) == split);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    ASSERT_TRUE(fails(decode_within_bound(Bytes(bytes).first(size)), ErrorCode::corrupt, ""))
        << size;
}

TEST(Split, AViewHasTheSameFieldsAndAllocatesNothingForAFile) {
  Split split = golden_split("full.bin", "2.1.1");
  const DataFileMeta meta = split.data_files[0];
  split.data_files.assign(1000, meta);
  split.deletion_files.reset();
  const ByteVector bytes = ok(encode_split(split));
  const std::size_t before = bytes_allocated;
  const SplitView view = ok(view_split(bytes));
  EXPECT_LT(bytes_allocated - before, 1000 * sizeof(DataFileView) + 256);

  EXPECT_EQ(view.bucket_path, split.bucket_path);
  const DataFileView file = view.data_files.at(999);
  EXPECT_TRUE(file.to_meta(nullptr) == meta);
  EXPECT_TRUE(file.min_key() == meta.min_key && file.max_key() == meta.max_key);
  EXPECT_TRUE(file.key_stats() == meta.key_stats && file.value_stats() == meta.value_stats);
  using Names = std::vector<std::string_view>;
  EXPECT_EQ(file.extra_files(), (Names{"x.index", "data-0.parquet.row"}));
  EXPECT_EQ(file.value_stats_cols(), (Names{"k", "a long column name"}));
  EXPECT_EQ(file.write_cols(), (Names{"k", "a long column name", "v"}));
}

TEST(Split, InspectShowsPartitionValuesGivenTheirTypes) {
  const auto with = [](const char* schema) {
    return run_from_root(
        {TARN_PROGRAM, "inspect", split_golden("typical.bin"), "--schema", schema});
  };
  EXPECT_NE(with("y INT, r STRING").out.find("partition: [2026,\"north-east\"]"),
            std::string::npos);
  EXPECT_EQ(with("y INT").status, 2);
}

TEST(Split, ConvertsBetweenVersionsUnlessAFieldWouldBeLost) {
  Split split = golden_split("full.bin", "2.1.1");
  split.encoding.version = 8;
  EXPECT_TRUE(fails(encode_split(split), ErrorCode::invalid_argument, "_WRITE_COLS_SEQUENCES"));
  split.data_files[0].write_cols_sequences.reset();
  EXPECT_EQ(ok(encode_split(split)), read_file(split_golden("full.bin")));
}

TEST(Split, RefusesToEncodeWhatCouldNotBeReadBack) {
  const auto refused = [](auto change, std::string_view words) {
    Split split = golden_split("indexed.bin");
    change(split);
    return fails(encode_split(split), ErrorCode::invalid_argument, words);
  };
  EXPECT_TRUE(refused([](Split& s) { s.row_ranges = {{2, 1}}; }, "inverted"));
  EXPECT_TRUE(refused([](Split& s) { s.deletion_files.emplace(2); }, "2 deletion files"));
  EXPECT_TRUE(refused([](Split& s) { s.is_fallback = true; }, "fallback_frames"));
  EXPECT_TRUE(refused([](Split& s) { s.fallback_frames = {true}; }, "framed"));
  EXPECT_TRUE(refused([](Split& s) { s.bucket_path = "\xff"; }, "UTF-8"));
  EXPECT_TRUE(refused([](Split& s) { s.data_files[0].extra_files = {"\xff"}; }, "_EXTRA_FILES"));
  EXPECT_TRUE(refused([](Split& s) { s.data_files[0].row_count = UINT64_MAX; }, "_ROW_COUNT"));
}

TEST(Split, ANameCannotLeadOutOfItsFolder) {
  Split split = golden_split("typical.bin");
  split.data_files[0].file_name = "first-name";
  split.data_files[0].extra_files = {"other-name.index"};
  const ByteVector raw = ok(encode_split(split));
  for (const auto& [landmark, field] :
       {std::pair{"first", "_FILE_NAME"}, {"other", "_EXTRA_FILES"}}) {
    for (const char* bytes : {"2f", "00"}) {
      const ByteVector forged = patched(raw, landmark, 0, bytes);
      const std::string words = std::string(field) + ": a name is not a bare file name";
      EXPECT_TRUE(fails(decode_split(forged), ErrorCode::corrupt, words));
      EXPECT_TRUE(fails(view_split(forged), ErrorCode::corrupt, words));
    }
  }
  for (const char* name : {"..", "../secret", "/etc/secret"}) {
    split.data_files[0].file_name = name;
    EXPECT_TRUE(fails(encode_split(split), ErrorCode::invalid_argument, "bare file name"));
  }
}

TEST(Split, NamesEachFault) {
  constexpr auto corrupt = ErrorCode::corrupt;
  constexpr auto unsupported = ErrorCode::unsupported;
  const ByteVector raw = read_file(split_golden("typical.bin"));
  const auto with = [&](std::string_view landmark, std::size_t skip, const std::string& bytes) {
    return decode_within_bound(patched(raw, landmark, skip, bytes));
  };
  EXPECT_TRUE(fails(with("", 8, "0000000a"), unsupported, "version 10"));
  EXPECT_TRUE(fails(with("bucket-3", 1, "00000001"), unsupported, "before-files"));
  EXPECT_TRUE(fails(with("bucket-3", 5, "01"), unsupported, "before-deletion files"));
  EXPECT_TRUE(fails(with("bucket-3", 6, "7fffffff"), corrupt, "a count of"));
  EXPECT_TRUE(fails(with("bucket-3", 6, "ffffffff"), corrupt, "a count of -1"));
  EXPECT_TRUE(fails(with("bucket-3", 0, "02"), corrupt, "boolean"));
  EXPECT_TRUE(fails(with("s3:", 0, "eda0bd"), corrupt, "malformed modified UTF-8"));
  EXPECT_TRUE(fails(with("data-", 0, "c0"), corrupt, "_FILE_NAME"));

  const ByteVector framed = read_file(split_golden("scored-framed.bin"));
  const auto framed_with = [&](std::size_t at, const std::string& bytes) {
    return decode_within_bound(patched(framed, "", at, bytes));
  };
  EXPECT_TRUE(fails(framed_with(8, "00000002"), unsupported, "frame version 2"));
  EXPECT_TRUE(fails(framed_with(12, "00000004"), unsupported, "chain"));
  EXPECT_TRUE(
      fails(framed_with(12, "00000008 00000002"), unsupported, "IndexQuerySplit version 2"));
  EXPECT_TRUE(fails(framed_with(12, "00000009"), unsupported, "type 9"));
  const std::size_t ranges = framed.size() - 17 - 32;
  EXPECT_TRUE(fails(framed_with(ranges + 7, "07"), corrupt, "inverted row range"));
  EXPECT_TRUE(fails(framed_with(ranges, "ff"), corrupt, "negative row id"));
  EXPECT_TRUE(fails(framed_with(ranges - 4, "10000000"), corrupt, "a count of"));
  EXPECT_TRUE(fails(framed_with(ranges + 33, "10000000"), corrupt, "a count of"));
}

TEST(Split, OnlyAFallbackFlagMayFollowARawSplit) {
  const auto followed_by = [](const std::string& name, const std::string& tail) {
    return decode_split(hex(to_hex(read_file(split_golden(name))) + tail));
  };
  EXPECT_EQ(ok(followed_by("typical.bin", "00")).is_fallback, false);
  EXPECT_TRUE(ok(followed_by("typical.bin", "01")).reads_fallback_branch());
  EXPECT_TRUE(fails(followed_by("typical.bin", "02"), ErrorCode::corrupt, "trailing"));
  EXPECT_TRUE(fails(followed_by("typical.bin", "0000"), ErrorCode::corrupt, "trailing"));
  EXPECT_TRUE(fails(followed_by("indexed.bin", "00"), ErrorCode::corrupt, "trailing"));
  EXPECT_TRUE(fails(followed_by("full-framed.bin", "00"), ErrorCode::corrupt, "trailing"));
}

TEST(Split, FallbackFramesHideNothing) {
  const std::string frame = "53504c49545f5631 00000001 00000007 01";
  const std::string secret = to_hex(read_file(split_golden("query-auth.bin")));
  EXPECT_TRUE(fails(decode_split(hex(frame + secret)), ErrorCode::unsupported, "query-auth"));
  std::string deep;
  for (int i = 0; i < 1000; ++i) deep += frame;
  EXPECT_TRUE(fails(decode_split(hex(deep)), ErrorCode::limit, "max_nesting_depth"));
}

TEST(Split, EveryTruncationIsAnError) {
  for (const char* name :
       {"version-1.bin", "full.bin", "scored-framed.bin", "fallback-framed.bin"}) {
    const ByteVector bytes = read_file(split_golden(name));
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      const ByteVector head(bytes.data(), bytes.data() + size);
      ASSERT_TRUE(fails(decode_within_bound(head), ErrorCode::corrupt, "")) << name << ' ' << size;
    }
  }
}

TEST(Split, DamageGivesAnErrorOrASplitThatSurvivesEncoding) {
  Random random(1);
  int decoded = 0;
  for (const char* name : {"full.bin", "fallback-nested.bin"}) {
    const ByteVector sound = read_file(split_golden(name, "2.1.1"));
    for (std::size_t at = 0; at < sound.size(); ++at) {
      ByteVector bytes = sound;
      bytes[at] ^= static_cast<std::byte>(random.one_in(2) ? 0xff : 1 << random.below(8));
      const auto split = decode_within_bound(bytes);
      if (!split || split->encoding.version < 8) continue;
      ASSERT_TRUE(ok(decode_split(ok(encode_split(*split)))) == *split) << name << ' ' << at;
      ++decoded;
    }
  }
  EXPECT_GT(decoded, 100);
}

TEST(Split, SlotsThatShareOneStringCannotMultiplyIt) {
  Split split = golden_split("typical.bin");
  std::vector<std::string>& names = split.data_files[0].extra_files;
  names.assign(2000, "short");
  names[0] = std::string(16000, 'x');
  ByteVector bytes = ok(encode_split(split));
  EXPECT_TRUE(ok(decode_within_bound(bytes)) == split);

  std::byte* const second = bytes.data() + as_text(bytes).find("short");
  for (std::size_t i = 0; i < 1999; ++i) detail::copy_bytes(second + 8 * i, {second - 8, 8});
  EXPECT_TRUE(fails(decode_within_bound(bytes), ErrorCode::corrupt, "overlap"));
}

TEST(Split, PathsFollowAnExternalFile) {
  const Split split = golden_split("full.bin");
  EXPECT_EQ(split.data_files[0].path("b"), "oss://other/data-0.parquet");
  EXPECT_EQ(split.data_files[0].index_path("b"), "oss://other/x.index");
  EXPECT_EQ(split.data_files[1].path("b"), "b/f.orc");
  EXPECT_EQ(split.data_files[1].index_path("b"), std::nullopt);
}

}  // namespace
}  // namespace tarn::test
