// The parts of XLA's CompileOptionsProto that matter to the kit. It needs no
// word on tupled arguments, since it takes every parameter array by array.

#ifndef HLOPIPE_COMPILER_PJRT_COMPILE_OPTIONS_H_
#define HLOPIPE_COMPILER_PJRT_COMPILE_OPTIONS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/shape.h"

namespace hlopipe::pjrt {

struct CompileOptions {
  // Empty bytes leave all to the module.
  static absl::StatusOr<CompileOptions> Parse(std::string_view bytes);

  // 0 if they are not given.
  int64_t replicas = 0;
  int64_t partitions = 0;
  // Without it, a module for several partitions has the shapes of one already.
  bool use_spmd_partitioning = true;
  bool use_auto_spmd_partitioning = false;
  std::vector<bool> propagates_to_parameters;
  std::vector<bool> propagates_to_output;

  // It runs on whichever one device a launch names.
  bool is_portable = false;
  int64_t device_ordinal = 0;
  // The ids by partition, then by replica. Empty if they are not given.
  std::vector<std::vector<int64_t>> devices;

  // From minor to major, for each array and token; or none at all.
  std::vector<DimVector> argument_orders;
  std::vector<DimVector> result_orders;
};

// A DeviceAssignmentProto, of ids in the order of a Launch.
std::string SerializeAssignment(Dims ids, int64_t replicas, int64_t partitions);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_COMPILE_OPTIONS_H_
