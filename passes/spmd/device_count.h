// How many devices a module is to be partitioned for.

#ifndef HLOPIPE_PASSES_SPMD_DEVICE_COUNT_H_
#define HLOPIPE_PASSES_SPMD_DEVICE_COUNT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"

namespace hlopipe::spmd {

// The module's `num_partitions`. If that is 1, and so may not have been given,
// as many as its meshes and shardings need. Fails on a bad `xla.sdy.*` hint.
absl::StatusOr<int64_t> DeviceCountOf(const Module& module);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_DEVICE_COUNT_H_
