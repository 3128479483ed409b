// What StableHLO demands of an op's types beyond what HLO does.

#ifndef HLOPIPE_HLO_STABLEHLO_TYPE_RULES_H_
#define HLOPIPE_HLO_STABLEHLO_TYPE_RULES_H_

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {

// Fails if the op, made of a verified instruction, would not verify itself.
absl::Status CheckTypeRules(
    const mir::Tree& tree, const mir::Op& op,
    const absl::flat_hash_map<std::string_view, const mir::Op*>& functions);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_TYPE_RULES_H_
