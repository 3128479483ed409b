// Where an instruction came from. It never affects what is computed.
//
//     Metadata metadata = Metadata::Get(context, {.op_name = "dense/Relu"});
//     std::string_view name = metadata.fields().op_name;

#ifndef HLOPIPE_HLO_IR_METADATA_H_
#define HLOPIPE_HLO_IR_METADATA_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hlo/ir/context.h"

namespace hlopipe {

// The fields that few instructions have.
struct RareMetadata {
  bool operator==(const RareMetadata&) const = default;

  std::vector<int64_t> profile_types;
  std::optional<std::string> payload;
  // What --allow-unknown let in from HLO text, as `key=value`.
  std::vector<std::string> unknown;
};

// A view: it owns nothing that it points to.
struct OpMetadata {
  std::string_view op_type;
  std::string_view op_name;
  std::string_view source_file;
  int32_t source_line = 0;
  int32_t source_end_line = 0;
  int32_t source_column = 0;
  int32_t source_end_column = 0;
  int32_t stack_frame_id = 0;  // From 1, in the module's StackFrameIndex.
  std::string_view deduplicated_name;
  std::string_view scheduling_name;
  const RareMetadata* rare = nullptr;

  friend bool operator==(const OpMetadata&, const OpMetadata&) = default;
};

// An immutable one-word handle into a Context. The default one is empty.
class Metadata {
 public:
  Metadata() = default;
  static Metadata Get(Context& context, const OpMetadata& fields);

  bool empty() const { return packed_.empty(); }
  OpMetadata fields() const;

  friend bool operator==(Metadata, Metadata) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Metadata metadata) {
    return H::combine(std::move(hash), metadata.packed_);
  }

 private:
  InternedString packed_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_METADATA_H_
