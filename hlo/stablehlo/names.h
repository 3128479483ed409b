// The names of the attributes that any op, argument or result may have.

#ifndef HLOPIPE_HLO_STABLEHLO_NAMES_H_
#define HLOPIPE_HLO_STABLEHLO_NAMES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace hlopipe::stablehlo_internal {

// --- Those that XLA reads.

inline constexpr std::string_view kHints = "mhlo.frontend_attributes";
inline constexpr std::string_view kSharding = "mhlo.sharding";
inline constexpr std::string_view kShardySharding = "sdy.sharding";
inline constexpr std::string_view kBackendConfig = "backend_config";
inline constexpr std::string_view kExecutionThread = "execution_thread";
// The hint under which HLO has the name of a composite.
inline constexpr std::string_view kCompositeName = "composite.name";

// Of a custom call: the `api_version` with a dictionary as its config, and the
// targets that stand for an opcode.
inline constexpr int64_t kTypedFfi = 4;
inline constexpr std::string_view kElidedConstant = "hlopipe.elided_constant";
inline constexpr std::string_view kRaggedAllToAllTarget = "ragged_all_to_all";

// --- Those that carry what StableHLO has no place for, so that our importer
// gives back the program that was exported. XLA ignores them. Each is written
// only where the op alone would be read as something else. Values are HLO text.

namespace carried {

inline constexpr std::string_view kPrefix = "hlopipe.";

// The instruction's shape, with its layouts and tuples.
inline constexpr std::string_view kShape = "hlopipe.shape";
// A dictionary of further fields, which win over what the op says. One without
// a value has its default.
inline constexpr std::string_view kFields = "hlopipe.fields";
inline constexpr std::string_view kSharding = "hlopipe.sharding";
inline constexpr std::string_view kMetadata = "hlopipe.metadata";
// The op only stands in for an instruction of this opcode; kShape and kFields
// then say all the rest.
inline constexpr std::string_view kOpcode = "hlopipe.opcode";
// A number for a control predecessor, and the numbers of its own.
inline constexpr std::string_view kId = "hlopipe.id";
inline constexpr std::string_view kAfter = "hlopipe.after";

// A flag: the op is no instruction, and only adapts its first operand to what
// StableHLO demands.
inline constexpr std::string_view kAdapter = "hlopipe.adapter";
// A flag: the op and the next one are parts of one instruction, which has the
// operands and the results of both.
inline constexpr std::string_view kContinued = "hlopipe.continued";
// A flag on a tuple: whoever takes its elements as a tuple means this one.
inline constexpr std::string_view kFlattened = "hlopipe.flattened";
// A flag on the first op of a branch: its operands are the branch's arguments.
inline constexpr std::string_view kArguments = "hlopipe.arguments";
// A flag on a `send` or `recv`: a later op stands in for its `-done`.
inline constexpr std::string_view kDoneLater = "hlopipe.done_later";

// On a function: a dictionary with the shapes of its `parameters`, as a tuple,
// and of its `result`.
inline constexpr std::string_view kSignature = "hlopipe.signature";

// On an argument or a result: an `mhlo.sharding` that XLA must not see.
inline constexpr std::string_view kHiddenSharding = "hlopipe.hidden_sharding";
// A flag on the module: its hint for the shardings of the results is not its
// own, and only repeats them for Shardy. See shardy_writer.h for both.
inline constexpr std::string_view kRepeatsResults = "hlopipe.repeats_results";

// A region has no attributes, so its op holds them. `what` is "signature", the
// "arg_attrs" that a function would have, its "thread", or the "function" that
// it only calls.
inline std::string OfRegion(size_t index, std::string_view what) {
  return absl::StrCat(kPrefix, "region", index, "_", what);
}

}  // namespace carried

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_NAMES_H_
