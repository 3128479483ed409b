#include "hlo/io/encoding.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "hlo/base/errors.h"
#include "hlo/base/out_of_memory.h"

namespace hlopipe::internal {
namespace {

// zlib counts input in 32 bits.
constexpr size_t kMaxInflateStep = size_t{1} << 30;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;

char32_t CodeUnitAt(std::string_view bytes, size_t offset, std::endian order) {
  const uint8_t first = bytes[offset];
  const uint8_t second = bytes[offset + 1];
  return order == std::endian::little ? second << 8 | first
                                      : first << 8 | second;
}

bool BeginsWithWideAscii(std::string_view bytes, std::endian order) {
  constexpr size_t kSampleBytes = 18;  // "HloModule"
  if (bytes.size() < kSampleBytes) return false;
  for (size_t offset = 0; offset < kSampleBytes; offset += 2) {
    const char32_t unit = CodeUnitAt(bytes, offset, order);
    if (unit > 0x7F) return false;
    if (!absl::ascii_isprint(unit) && !absl::ascii_isspace(unit)) return false;
  }
  return true;
}

void AppendUtf8(char32_t code, std::string& text) {
  if (code < 0x80) {
    text.push_back(code);
    return;
  }
  const int continuations = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<uint8_t, 4> kLeadBits = {0, 0xC0, 0xE0, 0xF0};
  text.push_back(kLeadBits[continuations] | code >> (6 * continuations));
  for (int i = continuations - 1; i >= 0; --i) {
    text.push_back(0x80 | (code >> (6 * i) & 0x3F));
  }
}

bool IsHighSurrogate(char32_t unit) { return (unit & 0xFC00) == 0xD800; }
bool IsLowSurrogate(char32_t unit) { return (unit & 0xFC00) == 0xDC00; }

}  // namespace

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

absl::StatusOr<std::string> Gunzip(std::string_view bytes, size_t max_bytes) {
  z_stream stream = {};
  if (inflateInit2(&stream, kGzipWindowBits) != Z_OK) return OutOfMemory();
  const absl::Cleanup ender = [&] { inflateEnd(&stream); };
  std::string unpacked;
  std::array<char, 1 << 16> chunk;
  while (true) {
    const size_t offered = std::min(bytes.size(), kMaxInflateStep);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_BUF_ERROR) {
      return InvalidArgument("the gzip data is cut short; copy the file again");
    }
    if (result == Z_MEM_ERROR) return OutOfMemory();
    if (result != Z_OK && result != Z_STREAM_END) {
      return InvalidArgument("the gzip data is damaged: ",
                             stream.msg ? stream.msg : zError(result));
    }
    bytes.remove_prefix(offered - stream.avail_in);
    const size_t produced = chunk.size() - stream.avail_out;
    if (unpacked.size() + produced > max_bytes) {
      return ResourceExhausted(
          "the gzip data unpacks to more than the limit of ", max_bytes,
          " bytes");
    }
    unpacked.append(chunk.data(), produced);
    if (result == Z_STREAM_END) {
      // Like gzip, accept zeros as padding after the last member.
      if (bytes.find_first_not_of('\0') == bytes.npos) return unpacked;
      inflateReset(&stream);
    }
  }
}

std::optional<std::endian> DetectUtf16(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    if (CodeUnitAt(bytes, 0, order) == 0xFEFF ||
        BeginsWithWideAscii(bytes, order)) {
      return order;
    }
  }
  return std::nullopt;
}

absl::StatusOr<std::string> Utf16ToUtf8(std::string_view bytes,
                                        std::endian order) {
  if (bytes.size() % 2 != 0) {
    return InvalidArgument("the UTF-16 text ends within a character");
  }
  std::string text;
  text.reserve(bytes.size() / 2);
  for (size_t offset = 0; offset < bytes.size(); offset += 2) {
    char32_t code = CodeUnitAt(bytes, offset, order);
    const char32_t next =
        offset + 2 < bytes.size() ? CodeUnitAt(bytes, offset + 2, order) : 0;
    if (IsHighSurrogate(code) && IsLowSurrogate(next)) {
      code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
      offset += 2;
    } else if (code == 0 || IsHighSurrogate(code) || IsLowSurrogate(code)) {
      return InvalidArgument("the text is not valid UTF-16 at byte ", offset,
                             "; save it as UTF-8");
    }
    AppendUtf8(code, text);
  }
  return text;
}

}  // namespace hlopipe::internal
