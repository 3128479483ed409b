// The pass `spmd-partitioning` makes the one program that each device runs on
// its pieces of the arrays; see docs/partitioning.md.
//
//     x = f32[8,4] parameter(0), sharding={devices=[2,1]<=[2]}
//     s = f32[4] reduce(x, zero), dimensions={0} {k=v}
//     =>
//     x = f32[4,4] parameter(0), sharding={devices=[2,1]<=[2]}
//     t = f32[4] reduce(x, zero), dimensions={0} {k=v}
//     s = f32[4] all-reduce(t) {k=v}
//
// It reads classic shardings, and takes a value without one to be replicated.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_PARTITION_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_PARTITION_H_

#include "passes/core/registry.h"

namespace hlopipe {

// That pass, and the pipeline `spmd`, which propagates first.
void RegisterPartitioning(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_PARTITION_H_
