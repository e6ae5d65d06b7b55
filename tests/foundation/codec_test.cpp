#include <tarn/codec/all.hpp>

#include "support/files.hpp"
#include "support/random.hpp"

namespace tarn::test {
namespace {

TEST(Crc32, AgreesWithLibdeflateAtEveryLengthAndSplit) {
  EXPECT_EQ(detail::portable_crc32(0, as_bytes("123456789")), 0xcbf43926);
  Random random(1);
  ByteVector bytes;
  for (std::size_t size = 0; size < 200; ++size) {
    const std::size_t cut = random.below(size + 1);
    const std::uint32_t head = detail::portable_crc32(0, Bytes(bytes).first(cut));
    EXPECT_EQ(detail::portable_crc32(head, Bytes(bytes).subspan(cut)), libdeflate_crc(0, bytes));
    bytes.push_back(static_cast<std::byte>(random.next()));
  }
}

Result<std::string> unlzo(const ByteVector& in, std::size_t room = 4096) {
  ByteVector out(room);
  TARN_TRY(const std::size_t size, detail::lzo_decompress(in, out));
  return std::string(as_text(out).substr(0, size));
}

// Java's compressor, which wrote the LZO goldens, never emits these two instructions.
TEST(Lzo, DecodesTheShortestMatches) {
  EXPECT_EQ(ok(unlzo(hex("14 616263 0900 78 110000"))), "abcabx");

  // 2,100 literals, then three bytes from 2,049 + 51 back.
  ByteVector far = hex("00 0000000000000000 2a");
  const std::string literals = "xyz" + std::string(2'097, '.');
  for (const char c : literals) far.push_back(static_cast<std::byte>(c));
  for (const std::byte byte : hex("0c0c 110000")) far.push_back(byte);
  EXPECT_EQ(ok(unlzo(far)), literals + "xyz");
}

TEST(Lzo, RefusesBadInput) {
  const ByteVector good = hex("14 616263 e800 110000");
  EXPECT_EQ(ok(unlzo(good)), "abcabcabcab");
  EXPECT_TRUE(fails(unlzo(good, 10), ErrorCode::limit, "expands past"));
  for (std::ptrdiff_t size = 0; size < std::ssize(good); ++size) {
    EXPECT_TRUE(fails(unlzo({good.begin(), good.begin() + size}), ErrorCode::corrupt, "LZO"))
        << size;
  }
  EXPECT_TRUE(fails(unlzo(hex("14 616263 ec00 110000")), ErrorCode::corrupt, "before its start"));
  EXPECT_TRUE(fails(unlzo(hex("14 616263 110000 00")), ErrorCode::corrupt, "end marker"));
}

}  // namespace
}  // namespace tarn::test
