// Walks the fields of a serialized protocol buffer without its schema, and
// without copying them.
//
//     WireReader reader(bytes);
//     while (std::optional<WireField> field = reader.Next()) Use(*field);
//     HLOPIPE_RETURN_IF_ERROR(reader.status());
//
// This is how a message is read piece by piece, and past protobuf's 2 GB.

#ifndef HLOPIPE_HLO_IO_WIRE_H_
#define HLOPIPE_HLO_IO_WIRE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace hlopipe {

struct WireField {
  // Whether this is field `n` and holds a string, a message or a packed list.
  bool HasPayload(uint32_t n) const { return number == n && is_delimited; }

  uint32_t number = 0;
  bool is_delimited = false;
  // The bytes after the tag and any length. One entry of a repeated number can
  // thus be read like a packed list with one entry.
  std::string_view payload;
  std::string_view encoded;  // The whole field, with its tag.
};

class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  // The next field; nothing at the end or after a fault. A payload that is cut
  // short is given as far as it goes, and is a fault.
  std::optional<WireField> Next();

  // The next number of a packed list; nothing at the end or after a fault.
  std::optional<uint64_t> NextVarint();

  // Says whether the bytes so far were cut short or malformed.
  absl::Status status() const;

 private:
  enum class State { kGood, kTruncated, kMalformed };

  uint64_t Varint();
  std::string_view Take(uint64_t size);

  std::string_view rest_;
  State state_ = State::kGood;
};

// Calls `visit` with each field of `message`, until one is faulty or refused.
absl::Status ForEachField(
    std::string_view message,
    absl::FunctionRef<absl::Status(const WireField&)> visit);

// Appends a number without a tag, as in a packed list.
void AppendVarint(uint64_t value, std::string* out);
// Each of these appends a whole field: its tag, and then its value.
void AppendWireNumber(uint32_t number, uint64_t value, std::string* out);
void AppendWireBytes(uint32_t number, std::string_view payload,
                     std::string* out);
// Appends the tag and the length of field `number`. The caller then appends the
// `size` bytes of its payload.
void AppendWireHeader(uint32_t number, uint64_t size, std::string* out);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_WIRE_H_
