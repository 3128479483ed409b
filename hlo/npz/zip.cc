#include "hlo/npz/zip.h"

#include <zlib.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/out_of_memory.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/byte_reader.h"
#include "hlo/npz/little_endian.h"

namespace hlopipe::npz_internal {
namespace {

// The signatures of the records.
constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr size_t kLocatorSize = 20;

// A 32-bit field with this value is in the extra field kZip64Field.
constexpr uint64_t kSeeZip64 = 0xffffffff;
constexpr uint64_t kZip64Field = 1;
constexpr uint64_t kZip64Version = 45;
constexpr uint64_t kEncryptedFlag = 1;
constexpr uint64_t kUtf8Flag = 1 << 11;
constexpr uint64_t kStored = 0;
constexpr uint64_t kDeflated = 8;
constexpr uint64_t kFirstDate = 0x21;  // 1980-01-01

absl::Status Damaged() {
  return InvalidArgument("the archive is damaged or cut short");
}

uint32_t Crc(std::string_view bytes, uint32_t crc = 0) {
  return bytes.empty()
             ? crc
             : crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()),
                       bytes.size());
}

struct Directory {
  uint64_t count;
  uint64_t offset;
};

absl::StatusOr<Directory> FindDirectory(std::string_view archive) {
  const size_t end = archive.rfind(kEnd);
  if (end == std::string_view::npos) {
    return archive.starts_with(kLocalHeader)
               ? Damaged()
               : InvalidArgument(
                     "this is not an .npz archive; np.savez writes one");
  }
  ByteReader record(archive, end + 10);
  int count_size = 2, offset_size = 4;
  if (end >= kLocatorSize &&
      archive.substr(end - kLocatorSize).starts_with(kEnd64Locator)) {
    record = ByteReader(archive,
                        ByteReader(archive, end - kLocatorSize + 8).Number(8));
    if (record.Bytes(4) != kEnd64) return Damaged();
    record.Skip(28);
    count_size = offset_size = 8;
  }
  const uint64_t count = record.Number(count_size);
  record.Skip(offset_size);  // The size of the directory.
  const uint64_t offset = record.Number(offset_size);
  if (!record.ok()) return Damaged();
  return Directory{count, offset};
}

void ReadZip64Fields(std::string_view extra,
                     absl::Span<uint64_t* const> fields) {
  for (ByteReader reader(extra); !reader.rest().empty();) {
    const uint64_t id = reader.Number(2);
    ByteReader data(reader.Bytes(reader.Number(2)));
    if (id != kZip64Field) continue;
    for (uint64_t* field : fields) {
      if (*field == kSeeZip64) *field = data.Number(8);
    }
    return;
  }
}

absl::StatusOr<ZipMember> ReadEntry(std::string_view archive,
                                    ByteReader& entry) {
  if (entry.Bytes(4) != kDirectoryEntry) return Damaged();
  entry.Skip(4);  // Versions.
  const uint64_t flags = entry.Number(2), method = entry.Number(2);
  entry.Skip(4);  // Time and date.
  const uint32_t crc = entry.Number(4);
  uint64_t packed_size = entry.Number(4), size = entry.Number(4);
  const uint64_t name_size = entry.Number(2), extra_size = entry.Number(2),
                 comment_size = entry.Number(2);
  entry.Skip(8);  // Disk and file attributes.
  uint64_t offset = entry.Number(4);
  const std::string_view name = entry.Bytes(name_size);
  ReadZip64Fields(entry.Bytes(extra_size), {&size, &packed_size, &offset});
  entry.Skip(comment_size);

  ByteReader local(archive, offset);
  if (local.Bytes(4) != kLocalHeader) return Damaged();
  local.Skip(22);  // What the directory says too.
  const uint64_t local_name_size = local.Number(2);
  local.Skip(local_name_size + local.Number(2));
  const std::string_view packed = local.Bytes(packed_size);
  if (!entry.ok() || !local.ok()) return Damaged();
  if (flags & kEncryptedFlag) return Unimplemented("the archive is encrypted");
  if (method != kStored && method != kDeflated)
    return Unimplemented("the archive is compressed by method ", method,
                         ", not by deflate as np.savez_compressed does");
  return ZipMember{name, packed, method == kDeflated, size, crc};
}

// `out` grows with what comes out, and stops soon after `size` bytes.
absl::Status Inflate(std::string_view packed, uint64_t size, std::string& out) {
  constexpr size_t kStep = 1 << 16;
  z_stream stream = {};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return OutOfMemory();
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  int result = Z_OK;
  while (result == Z_OK && out.size() <= size) {
    const size_t given = std::min(packed.size(), kStep), filled = out.size();
    out.resize(filled + kStep);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.avail_in = given;
    stream.next_out = reinterpret_cast<Bytef*>(out.data() + filled);
    stream.avail_out = kStep;
    result = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(given - stream.avail_in);
    out.resize(out.size() - stream.avail_out);
  }
  if (result == Z_MEM_ERROR) return OutOfMemory();
  return result == Z_STREAM_END ? absl::OkStatus() : Damaged();
}

}  // namespace

absl::StatusOr<std::vector<ZipMember>> ListZip(std::string_view archive) {
  HLOPIPE_ASSIGN_OR_RETURN(const Directory directory, FindDirectory(archive));
  ByteReader entries(archive, directory.offset);
  std::vector<ZipMember> members;
  uint64_t packed_bytes = 0;
  while (members.size() < directory.count) {
    HLOPIPE_ASSIGN_OR_RETURN(const ZipMember member,
                             ReadEntry(archive, entries));
    // Members that overlap would multiply the data.
    packed_bytes += member.packed.size();
    if (packed_bytes > archive.size()) return Damaged();
    members.push_back(member);
  }
  return members;
}

absl::StatusOr<std::string_view> Unpack(const ZipMember& member,
                                        std::string& buffer) {
  if (member.is_deflated)
    HLOPIPE_RETURN_IF_ERROR(Inflate(member.packed, member.size, buffer));
  const std::string_view contents = member.is_deflated ? buffer : member.packed;
  if (contents.size() != member.size) return Damaged();
  if (Crc(contents) != member.crc)
    return InvalidArgument("its checksum is wrong: the archive is damaged");
  return contents;
}

void ZipWriter::Add(std::string_view name,
                    absl::Span<const std::string_view> pieces) {
  uint64_t size = 0;
  uint32_t crc = 0;
  for (std::string_view piece : pieces) {
    size += piece.size();
    crc = Crc(piece, crc);
  }
  std::string common;
  AppendLittleEndian(common, {{kZip64Version, 2},
                              {kUtf8Flag, 2},
                              {kStored, 2},
                              {0, 2},
                              {kFirstDate, 2},
                              {crc, 4},
                              {kSeeZip64, 4},
                              {kSeeZip64, 4},
                              {name.size(), 2}});

  std::string header = absl::StrCat(kLocalHeader, common);
  AppendLittleEndian(header, {{20, 2}});  // The size of the extra field.
  header += name;
  AppendLittleEndian(header, {{kZip64Field, 2}, {16, 2}, {size, 8}, {size, 8}});

  directory_ += kDirectoryEntry;
  AppendLittleEndian(directory_, {{kZip64Version, 2}});
  directory_ += common;
  // The size of the extra field; no comment, disk or attributes; the offset.
  AppendLittleEndian(directory_, {{28, 2}, {0, 2}, {0, 8}, {kSeeZip64, 4}});
  directory_ += name;
  AppendLittleEndian(
      directory_,
      {{kZip64Field, 2}, {24, 2}, {size, 8}, {size, 8}, {offset_, 8}});

  sink_(header);
  for (std::string_view piece : pieces) sink_(piece);
  offset_ += header.size() + size;
  ++count_;
}

void ZipWriter::Finish() {
  const uint64_t size = directory_.size();
  std::string end;
  // NumPy knows an empty archive only by its starting with the last record.
  if (count_ > 0) {
    end += kEnd64;
    AppendLittleEndian(end, {{44, 8},
                             {kZip64Version, 2},
                             {kZip64Version, 2},
                             {0, 8},
                             {count_, 8},
                             {count_, 8},
                             {size, 8},
                             {offset_, 8}});
    end += kEnd64Locator;
    AppendLittleEndian(end, {{0, 4}, {offset_ + size, 8}, {1, 4}});
  }
  const uint64_t count = std::min<uint64_t>(count_, 0xffff);
  end += kEnd;
  AppendLittleEndian(end, {{0, 4},
                           {count, 2},
                           {count, 2},
                           {std::min(size, kSeeZip64), 4},
                           {std::min(offset_, kSeeZip64), 4},
                           {0, 2}});
  sink_(directory_);
  sink_(end);
}

}  // namespace hlopipe::npz_internal
