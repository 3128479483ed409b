// The row of `bitcast`. A tensor has no layout, so the export spells out what
// the layouts imply, wherever it can tell.

#ifndef HLOPIPE_HLO_STABLEHLO_BITCASTS_H_
#define HLOPIPE_HLO_STABLEHLO_BITCASTS_H_

#include "absl/status/status.h"
#include "hlo/stablehlo/forms.h"

namespace hlopipe::stablehlo_internal {

void ReadBitcast(OpImport& op);
absl::Status WriteBitcast(OpExport& op);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_BITCASTS_H_
