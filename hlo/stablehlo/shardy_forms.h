// What Shardy's attributes add to the reading of any op. Shardy's own ops are
// the rows of ShardyForms().

#ifndef HLOPIPE_HLO_STABLEHLO_SHARDY_FORMS_H_
#define HLOPIPE_HLO_STABLEHLO_SHARDY_FORMS_H_

#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {

// Checks the op's `sdy.sharding` against its results, and makes a hint of a
// custom call's `sdy.sharding_rule`.
void ReadShardyAttributes(OpImport& op);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_SHARDY_FORMS_H_
