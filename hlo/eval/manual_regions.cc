#include "hlo/eval/manual_regions.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/interpreter.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/shardy/classic.h"
#include "hlo/shardy/names.h"
#include "hlo/shardy/stated_shardings.h"

namespace hlopipe::eval_internal {
namespace {

std::string_view TargetOf(const Instruction* instruction) {
  return instruction->is(Opcode::kCustomCall)
             ? instruction->Get(field::kCustomCallTarget)
             : "";
}

Shape ResultOf(const Instruction* boundary, size_t index) {
  const Shape shape = boundary->shape();
  return shape.is_tuple() ? shape.element(index) : shape;
}

Literal Pack(const Instruction* boundary, std::vector<Literal> results) {
  return boundary->shape().is_tuple() ? Literal::Tuple(std::move(results))
                                      : std::move(results[0]);
}

// One for each operand.
absl::StatusOr<std::vector<Sharding>> OutsideShardings(
    const Instruction* boundary, const shardy::Stated& stated) {
  const Shape shape = boundary->shape();
  const size_t count = boundary->num_operands();
  bool fits = count == (shape.is_tuple() ? shape.elements().size() : 1);
  for (size_t i = 0; fits && i < count; ++i) {
    const Shape from = boundary->operand(i)->shape(),
                to = ResultOf(boundary, i);
    fits = !from.is_tuple() && from.type() == to.type() &&
           from.rank() == to.rank() && !from.is_dynamic() && !to.is_dynamic();
  }
  if (!fits)
    return Unimplemented(
        "a manual region's boundary must give one static array for each");
  std::vector<Sharding> shardings =
      (EntersManualRegion(boundary) ? stated.of_operands : stated.of_value)
          .OfLeaves(shape);
  for (const Sharding sharding : shardings) {
    const std::optional<shardy::AxisSharding> axes =
        shardy::AxesOf(shape.context(), sharding);
    if (sharding.Involves(Sharding::Kind::kUnreduced) ||
        (axes && !axes->named.unreduced_axes.empty()))
      return Unimplemented(
          "an unreduced value crosses the boundary of a manual region");
  }
  return shardings;
}

// `{replicated}` names no devices, but the mesh in its note does.
int64_t PartitionsOf(Context& context, Sharding sharding) {
  const std::optional<shardy::AxisSharding> axes =
      shardy::AxesOf(context, sharding);
  return axes ? axes->named.mesh.device_count() : sharding.device_count();
}

// Where the block of a device starts in `whole`. The manual axes of a dimension
// are its major ones.
absl::StatusOr<DimVector> BlockStart(Sharding sharding, Dims whole, Dims block,
                                     int64_t partition) {
  DimVector start(whole.size(), 0);
  if (whole == block) return start;
  const Dims counts = sharding.tile_counts();
  const std::optional<DimVector> index = sharding.IndexOf(partition);
  bool fits = index && counts.size() == whole.size();
  for (size_t d = 0; fits && d < whole.size(); ++d) {
    if (whole[d] == block[d]) continue;
    fits = block[d] > 0 && whole[d] > 0 && whole[d] % block[d] == 0 &&
           counts[d] % (whole[d] / block[d]) == 0;
    if (fits)
      start[d] = (*index)[d] / (counts[d] / (whole[d] / block[d])) * block[d];
  }
  if (fits) return start;
  return InvalidArgument("the sharding ", sharding, " does not tell which ",
                         "block is that of partition ", partition);
}

// Tells the blocks of a region around `sharding` apart.
DimVector OuterBlock(Sharding sharding, int64_t partition) {
  if (sharding.kind() == Sharding::Kind::kManual) return {partition};
  DimVector block;
  const std::optional<DimVector> index = sharding.IndexOf(partition);
  for (size_t i = 0; index && i < sharding.subgroups().size(); ++i) {
    if (sharding.subgroups()[i] == Sharding::Kind::kManual)
      block.push_back((*index)[sharding.tile_counts().size() + i]);
  }
  return block;
}

}  // namespace

bool EntersManualRegion(const Instruction* instruction) {
  const std::string_view target = TargetOf(instruction);
  return target == shardy::kToShardTarget || target == shardy::kToLocalTarget;
}

bool LeavesManualRegion(const Instruction* instruction) {
  const std::string_view target = TargetOf(instruction);
  return target == shardy::kToFullTarget || target == shardy::kToGlobalTarget;
}

absl::StatusOr<ManualRegions> ManualRegions::Of(const Module& module) {
  ManualRegions regions;
  if (module.Count(Opcode::kCustomCall) == 0) return regions;
  std::vector<shardy::Stated> stated;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* boundary : computation->instructions()) {
      if (!EntersManualRegion(boundary) && !LeavesManualRegion(boundary))
        continue;
      if (stated.empty()) {
        HLOPIPE_ASSIGN_OR_RETURN(stated, shardy::StatedShardings(module));
      }
      absl::StatusOr<std::vector<Sharding>> shardings =
          OutsideShardings(boundary, stated[boundary->id()]);
      if (!shardings.ok()) return Blame(shardings.status(), boundary);
      for (const Sharding sharding : *shardings)
        regions.partitions_needed_ =
            std::max(regions.partitions_needed_,
                     PartitionsOf(module.context(), sharding));
      regions.outside_[boundary->id()] = *std::move(shardings);
    }
  }
  return regions;
}

absl::StatusOr<Literal> ManualRegions::Enter(const Instruction* boundary,
                                             Values operands, int64_t partition,
                                             Budget& budget) const {
  std::vector<Literal> blocks;
  for (const Sharding sharding : outside_.at(boundary->id())) {
    const Literal& whole = operands[blocks.size()];
    const Shape block = ResultOf(boundary, blocks.size());
    if (whole.dims() == block.dims()) {
      blocks.push_back(whole);
      continue;
    }
    HLOPIPE_ASSIGN_OR_RETURN(
        const DimVector start,
        BlockStart(sharding, whole.dims(), block.dims(), partition));
    HLOPIPE_RETURN_IF_ERROR(
        budget.Charge({1.0 * block.element_count(), 1.0 * block.ByteSize()}));
    const DimVector strides = StridesOf(whole);
    blocks.push_back(budget.Hold(
        Extract(whole, block.dims(), {strides, OffsetOf(start, strides)}),
        /*is_fresh=*/false));
  }
  return Pack(boundary, std::move(blocks));
}

ReplicaGroups::Lists ManualRegions::GroupsOf(const Instruction* boundary,
                                             DeviceGrid grid) const {
  const std::vector<Sharding>& shardings = outside_.at(boundary->id());
  const Sharding sharding = shardings.empty() ? Sharding() : shardings[0];
  absl::btree_map<std::pair<int64_t, DimVector>, std::vector<int64_t>> by_block;
  for (int64_t device = 0; device < grid.count(); ++device)
    by_block[{device / grid.partitions,
              OuterBlock(sharding, device % grid.partitions)}]
        .push_back(device);
  ReplicaGroups::Lists groups;
  for (auto& [block, group] : by_block) groups.push_back(std::move(group));
  return groups;
}

absl::StatusOr<Literal> ManualRegions::Leave(
    const Instruction* boundary, absl::Span<const Operation> members,
    Dims partitions) const {
  Budget& budget = members[0].runtime.budget();
  std::vector<Literal> wholes;
  for (const Sharding sharding : outside_.at(boundary->id())) {
    const size_t index = wholes.size();
    const Shape shape = ResultOf(boundary, index);
    if (members[0][index].dims() == shape.dims()) {
      wholes.push_back(members[0][index]);
      continue;
    }
    HLOPIPE_RETURN_IF_ERROR(
        budget.Charge({1.0 * shape.element_count(), 1.0 * shape.ByteSize()}));
    Literal whole = NewZeros(shape.type(), shape.dims());
    const DimVector strides = RowMajorStrides(shape.dims());
    // Of the devices that have one block, the first counts.
    absl::flat_hash_set<int64_t> filled;
    for (size_t i = 0; i < members.size(); ++i) {
      const Literal& block = members[i][index];
      HLOPIPE_ASSIGN_OR_RETURN(
          const DimVector start,
          BlockStart(sharding, shape.dims(), block.dims(), partitions[i]));
      const int64_t offset = OffsetOf(start, strides);
      if (filled.insert(offset).second)
        CopyBox(block.dims(), whole, {strides, offset},
                Convert(block, shape.type()), {StridesOf(block)});
    }
    wholes.push_back(budget.Hold(std::move(whole), /*is_fresh=*/false));
  }
  return Pack(boundary, std::move(wholes));
}

}  // namespace hlopipe::eval_internal
