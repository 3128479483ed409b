// `sharding-propagation`: gives every instruction a sharding that follows from
// those that the program states; see docs/sharding.md.
//
//     x = f32[8,4] parameter(0), sharding={devices=[2,1]<=[2]}
//     y = f32[4,8] transpose(x), dimensions={1,0}
//   =>
//     x = f32[8,4] parameter(0), sharding={devices=[2,1]<=[2]}
//     y = f32[4,8] transpose(x), dimensions={1,0}, sharding={devices=[1,2]<=[2]}
//
// It takes Shardy's notation too, and leaves only the classic one. The hints
// `xla.sdy.*` are removed, but for a custom call's rule. All others stay, and a
// copy has its original's.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_SHARDING_PROPAGATION_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_SHARDING_PROPAGATION_H_

#include "passes/core/registry.h"

namespace hlopipe {

void RegisterShardingPropagation(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_SHARDING_PROPAGATION_H_
