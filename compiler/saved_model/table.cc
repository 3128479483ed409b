#include "compiler/saved_model/table.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/crc/crc32c.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/byte_reader.h"
#include "snappy.h"

namespace hlopipe::internal {
namespace {

constexpr size_t kFooterSize = 48;
constexpr size_t kMagicSize = 8;
constexpr uint64_t kMagic = 0xdb4775248b80fb57;

// A key may repeat the start of the one before it for free, so the keys could
// be far larger than the file. This is how much larger they may be.
constexpr uint64_t kMaxKeyExpansion = 256;

enum Compression { kUncompressed, kSnappy };

struct BlockHandle {
  uint64_t offset;
  uint64_t size;  // Without the kind of compression and the checksum.
};

BlockHandle ReadHandle(ByteReader& reader) {
  return {reader.Varint(), reader.Varint()};
}

absl::StatusOr<std::string> SnappyUncompress(std::string_view packed) {
  // Validating first spares the memory for a size that is only claimed.
  size_t size = 0;
  if (!snappy::IsValidCompressedBuffer(packed.data(), packed.size()) ||
      !snappy::GetUncompressedLength(packed.data(), packed.size(), &size))
    return InvalidArgument("the Snappy data is malformed");
  std::string unpacked(size, '\0');
  snappy::RawUncompress(packed.data(), packed.size(), unpacked.data());
  return unpacked;
}

absl::Status VisitEntries(std::string_view block, EntryVisitor visit) {
  // At the end are places for a binary search to start at, and their number.
  const uint64_t restarts = ByteReader(block, block.size() - 4).Number(4);
  if (restarts >= block.size() / 4)
    return InvalidArgument("a block is malformed");
  ByteReader reader(block.substr(0, block.size() - 4 * (restarts + 1)));
  std::string key;
  while (!reader.rest().empty()) {
    const uint64_t shared_size = reader.Varint();
    const uint64_t suffix_size = reader.Varint();
    const uint64_t value_size = reader.Varint();
    const std::string_view suffix = reader.Bytes(suffix_size);
    const std::string_view value = reader.Bytes(value_size);
    if (!reader.ok() || shared_size > key.size())
      return InvalidArgument("an entry is malformed");
    key.resize(shared_size);
    key += suffix;
    HLOPIPE_RETURN_IF_ERROR(visit(key, value));
  }
  return absl::OkStatus();
}

absl::Status VisitBlock(std::string_view file, BlockHandle handle,
                        EntryVisitor visit) {
  ByteReader reader(file, handle.offset);
  const std::string_view block = reader.Bytes(handle.size);
  const uint64_t compression = reader.Number(1);
  const uint64_t checksum = reader.Number(4);
  if (!reader.ok())
    return InvalidArgument("the block at byte ", handle.offset,
                           " is past the end of the file");
  if (checksum != MaskedCrc32c(file.substr(handle.offset, handle.size + 1)))
    return InvalidArgument("the block at byte ", handle.offset,
                           " has a wrong checksum");
  if (compression == kUncompressed) return VisitEntries(block, visit);
  if (compression != kSnappy)
    return Unimplemented("the block at byte ", handle.offset,
                         " has the unknown compression ", compression);
  HLOPIPE_ASSIGN_OR_RETURN(const std::string unpacked, SnappyUncompress(block));
  return VisitEntries(unpacked, visit);
}

}  // namespace

uint32_t MaskedCrc32c(std::string_view bytes) {
  return std::rotr(static_cast<uint32_t>(absl::ComputeCrc32c(bytes)), 15) +
         0xa282ead8;
}

absl::Status ReadTable(std::string_view file, EntryVisitor visit) {
  if (file.size() < kFooterSize ||
      ByteReader(file, file.size() - kMagicSize).Number(kMagicSize) != kMagic)
    return InvalidArgument("not the index of a checkpoint, or cut short");
  ByteReader footer(file, file.size() - kFooterSize);
  ReadHandle(footer);  // Of filters, which checkpoints do not have.
  const BlockHandle index = ReadHandle(footer);

  uint64_t key_bytes = 0;
  const auto visit_within_limit = [&](std::string_view key,
                                      std::string_view value) {
    key_bytes += key.size();
    return key_bytes <= kMaxKeyExpansion * file.size()
               ? visit(key, value)
               : ResourceExhausted("the keys are too long");
  };
  uint64_t read_up_to = 0;
  return VisitBlock(file, index, [&](std::string_view, std::string_view value) {
    ByteReader reader(value);
    const BlockHandle block = ReadHandle(reader);
    if (!reader.ok() || block.offset < read_up_to)
      return InvalidArgument("the list of blocks is malformed");
    read_up_to = block.offset + block.size + 1;
    return VisitBlock(file, block, visit_within_limit);
  });
}

}  // namespace hlopipe::internal
