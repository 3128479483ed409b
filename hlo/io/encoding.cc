#include "hlo/io/encoding.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <cwchar>
#include <locale>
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

constexpr char16_t kByteOrderMark = 0xFEFF;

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

bool HasUtf16Mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

absl::StatusOr<std::string> Utf16ToUtf8(std::string_view bytes) {
  if (bytes.size() % 2 != 0) {
    return InvalidArgument("the UTF-16 text ends within a character");
  }
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), bytes.size());
  if (units[0] != kByteOrderMark) {
    for (char16_t& unit : units) unit = unit << 8 | unit >> 8;
  }
  // The standard library's converter is loaded already. Another library would
  // make every run start later, for the sake of a rare kind of file.
  const auto& converter =
      std::use_facet<std::codecvt<char16_t, char, std::mbstate_t>>(
          std::locale::classic());
  // Text has no zeros, but UTF-32, whose mark begins the same way, has.
  const char16_t* const begin = units.data();
  const char16_t* const end = begin + std::min(units.find(u'\0'), units.size());
  std::string text(3 * units.size(), '\0');
  std::mbstate_t state = {};
  const char16_t* read_to = nullptr;
  char* written_to = nullptr;
  converter.out(state, begin, end, read_to, text.data(),
                text.data() + text.size(), written_to);
  if (read_to != begin + units.size()) {
    return InvalidArgument("the text is not valid UTF-16 at byte ",
                           2 * (read_to - begin), "; save it as UTF-8");
  }
  text.resize(written_to - text.data());
  return text;
}

bool AlternatesWithZeros(std::string_view bytes) {
  constexpr size_t kSampleSize = 8;
  if (bytes.size() < kSampleSize) return false;
  const size_t first_zero = bytes[0] == '\0' ? 0 : 1;
  for (size_t i = 0; i < kSampleSize; i += 2) {
    const char letter = bytes[i + 1 - first_zero];
    if (bytes[i + first_zero] != '\0' ||
        !(absl::ascii_isprint(letter) || absl::ascii_isspace(letter)))
      return false;
  }
  return true;
}

}  // namespace hlopipe::internal
