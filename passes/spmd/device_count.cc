#include "passes/spmd/device_count.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "hlo/shardy/stated_shardings.h"

namespace hlopipe::spmd {

absl::StatusOr<int64_t> DeviceCountOf(const Module& module) {
  if (module.config().num_partitions > 1) return module.config().num_partitions;
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<shardy::Stated> stated,
                           shardy::StatedShardings(module));
  int64_t count = 1;
  absl::flat_hash_set<Sharding> seen;
  const auto note = [&](Sharding sharding) {
    if (!seen.insert(sharding).second) return;
    count = std::max(count, sharding.highest_device() + 1);
    // `{replicated}` and `{manual}` name no devices, but their mesh does.
    if (const auto axes = shardy::AxesOf(module.context(), sharding))
      count = std::max(count, axes->named.mesh.device_count());
  };
  for (const shardy::Stated& one : stated) {
    for (const Sharding sharding : {one.of_value, one.of_operands}) {
      if (!sharding.empty() && !sharding.is_tuple()) note(sharding);
      for (const Sharding leaf : sharding.leaves()) note(leaf);
    }
  }
  return count;
}

}  // namespace hlopipe::spmd
