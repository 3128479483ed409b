// What the parts of the proto reader and writer share about messages.

#ifndef HLOPIPE_HLO_PROTO_MESSAGES_H_
#define HLOPIPE_HLO_PROTO_MESSAGES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "google/protobuf/message.h"
#include "hlo/io/format.h"
#include "hlo/io/wire.h"
#include "hlo/proto/reader.h"

namespace hlopipe::internal {

// The error for more than kMaxMessageBytes.
absl::Status MessageTooLarge();

// The fields of an entry of a map.
inline constexpr uint32_t kMapKey = 1;
inline constexpr uint32_t kMapValue = 2;

// Decides about what a proto holds and a module cannot.
class LossPolicy {
 public:
  explicit LossPolicy(const ProtoReadOptions& options) : options_(options) {}

  const ProtoReadOptions& options() const { return options_; }

  // An error, unless unknown things are allowed. The caller then keeps it.
  absl::Status AllowUnknown(std::string_view what) const;
  // Likewise, for something that cannot be kept.
  absl::Status DropUnknown(std::string_view what);
  // DropUnknown for the unknown fields of `message`, at any depth.
  absl::Status DropUnknownFields(const google::protobuf::Message& message);
  // Warns, the first time.
  void Drop(std::string_view what);

 private:
  const ProtoReadOptions& options_;
  absl::flat_hash_set<std::string> dropped_;
};

// Replaces the contents of `message`.
absl::Status ParseMessage(std::string_view bytes,
                          google::protobuf::Message& message);

// The value of a field that holds one integer.
absl::StatusOr<int64_t> IntegerOf(const WireField& field);
// Appends the values of a field that holds integers, packed or not.
absl::Status AppendIntegers(const WireField& field,
                            std::vector<int64_t>& values);

// Copies a repeated field to a vector, and back.
template <typename Repeated>
std::vector<int64_t> ToVector(const Repeated& values) {
  return {values.begin(), values.end()};
}
template <typename Values, typename Repeated>
void CopyTo(const Values& values, Repeated* repeated) {
  repeated->Assign(values.begin(), values.end());
}

// For indices and sizes, of which a message may hold any.
absl::Status CheckNotNegative(absl::Span<const int64_t> values,
                              std::string_view what);

// Protobuf refuses to read a `string` field that fails this.
absl::Status CheckUtf8(std::string_view text, std::string_view what);

// Between protobuf's text format and the wire.
absl::StatusOr<std::string> TextToWire(std::string_view text, Content content,
                                       LossPolicy& losses);
absl::StatusOr<std::string> ModuleWireToText(std::string_view bytes);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_PROTO_MESSAGES_H_
