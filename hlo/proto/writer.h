// Writes a module as an HloModuleProto that old and new XLA read.
//
//   HLOPIPE_ASSIGN_OR_RETURN(std::string bytes, WriteModuleProto(module));
//
// Equal modules give equal bytes. XLA wants names to be unique in the whole
// module, so a repeated one gets a suffix, as in XLA's own parser. What the
// message cannot hold is an error that names the instruction: a string that is
// not UTF-8, an unknown attribute from text, more than 2 GB.

#ifndef HLOPIPE_HLO_PROTO_WRITER_H_
#define HLOPIPE_HLO_PROTO_WRITER_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/module.h"

namespace hlopipe {

struct ProtoWriteOptions {
  // Protobuf's text format.
  bool as_text = false;
  // Hears of the settings that XLA keeps outside this message, such as
  // `alias_passthrough_params`, and that are therefore left out.
  std::function<void(std::string_view message)> warn;
};

absl::StatusOr<std::string> WriteModuleProto(
    const Module& module, const ProtoWriteOptions& options = {});

// The same in pieces. After an error, what `sink` has received is of no use.
absl::Status WriteModuleProto(const Module& module,
                              const ProtoWriteOptions& options,
                              absl::FunctionRef<void(std::string_view)> sink);

// An OpSharding.
absl::StatusOr<std::string> WriteShardingProto(Sharding sharding);

// The names of what the module got from a proto, and HLO text has no syntax
// for.
std::vector<std::string> FieldsThatTextLacks(const Module& module);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_PROTO_WRITER_H_
