// Makes an exported module one that XLA compiles with its shardings.
//
// The exporter writes classic shardings. JAX has XLA use Shardy, which drops
// those, unless it finds one on a `Sharding` call, on a result or on an inner
// function's argument: then XLA falls back on its classic partitioner, which in
// turn refuses the `xla.sdy.*` custom calls. So there are three cases:
//
//   - The module has `xla.sdy.*`. It stays with Shardy, and what would make XLA
//     fall back is hidden.
//   - Its shardings were read from Shardy. They are said in both ways, so that
//     either partitioner compiles it.
//   - It has a classic constraint, a manual region or a group, which
//     cannot be said in both ways. It stays classic, and XLA falls back.

#ifndef HLOPIPE_HLO_STABLEHLO_SHARDY_WRITER_H_
#define HLOPIPE_HLO_STABLEHLO_SHARDY_WRITER_H_

#include "absl/status/status.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/exporter.h"

namespace hlopipe::stablehlo_internal {

// Call it when the tree is complete.
absl::Status WriteForShardy(Exporter& exporter, mir::Op* main);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_SHARDY_WRITER_H_
