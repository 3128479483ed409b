#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ops/device_groups.h"
#include "passes/collectives/collectives.h"
#include "passes/collectives/questions.h"
#include "passes/core/instruction_index.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using enum Opcode;

// An offset is at most so many instructions from the ids and constants.
constexpr int kMaxDepth = 16;
constexpr int64_t kMaxDevices = int64_t{1} << 16;
constexpr EvaluationOptions kStepLimits = {.max_work = 4 * kMaxDevices,
                                           .max_bytes = 16 * kMaxDevices};

// The values that follow from constants and the ids of the devices.
class DeviceValues {
 public:
  DeviceValues(DeviceGrid grid, const CallGraph& graph)
      : grid_(grid), graph_(graph) {}

  // One for each device, or one for all. None if it cannot be told.
  const std::vector<Literal>& Of(const Instruction* value, int depth = 0) {
    const auto [known, is_new] = values_.try_emplace(value->id());
    std::vector<Literal>& values = known->second;
    if (is_new && depth < kMaxDepth) values = Compute(value, depth);
    return values;
  }

 private:
  std::vector<Literal> Compute(const Instruction* value, int depth) {
    std::vector<Literal> values;
    if (value->is(kPartitionId) || value->is(kReplicaId)) {
      for (int64_t device = 0; device < grid_.count(); ++device)
        values.push_back(Literal::FromInt(
            value->type(), value->is(kReplicaId) ? device / grid_.partitions
                                                 : device % grid_.partitions));
      return values;
    }
    if (!graph_.IsPredictable(value) || !value->callees().empty()) return {};
    std::vector<const std::vector<Literal>*> columns;
    size_t count = 1;
    for (const Instruction* operand : value->operands()) {
      columns.push_back(&Of(operand, depth + 1));
      if (columns.back()->empty()) return {};
      count = std::max(count, columns.back()->size());
    }
    // A table is the same on all devices; what differs must be small.
    if (count > 1 && value->shape().ByteSize() > 64) return {};
    std::vector<Literal> operands(columns.size());
    for (size_t device = 0; device < count; ++device) {
      for (size_t i = 0; i < columns.size(); ++i)
        operands[i] = (*columns[i])[device % columns[i]->size()];
      absl::StatusOr<Literal> result =
          EvaluateInstruction(value, operands, kStepLimits);
      if (!result.ok()) return {};
      values.push_back(*std::move(result));
    }
    return values;
  }

  const DeviceGrid grid_;
  const CallGraph& graph_;
  absl::node_hash_map<uint32_t, std::vector<Literal>> values_;
};

// The one dimension that it cuts, if there is just one.
std::optional<int64_t> CutDimension(const Instruction* slice) {
  std::optional<int64_t> cut;
  for (int64_t d = 0; d < slice->shape().rank(); ++d) {
    if (slice->shape().dim(d) == slice->operand(0)->shape().dim(d)) continue;
    if (cut) return std::nullopt;
    cut = d;
  }
  return cut;
}

// Whether the n-th device of each group has the offset of the n-th part.
bool TakeTheirOwnParts(const ReplicaGroups::Lists& groups,
                       absl::Span<const Literal> offsets, int64_t whole,
                       int64_t part) {
  for (const std::vector<int64_t>& group : groups) {
    if (part == 0 || whole % part != 0 || std::ssize(group) != whole / part)
      return false;
    for (int64_t n = 0; n < std::ssize(group); ++n) {
      const Literal& offset = offsets[group[n] % offsets.size()];
      if (offset.rank() != 0 || offset.GetInt() != n * part) return false;
    }
  }
  return true;
}

void Rewrite(Instruction* slice, DeviceGrid grid, DeviceValues& values,
             Rewriter& rewriter) {
  Instruction* sum = slice->operand(0);
  if (!sum->has_one_use() || !collectives::IsPlain(sum, kAllReduce, rewriter) ||
      slice->type() != sum->type() ||
      std::ssize(slice->operands()) != 1 + sum->shape().rank())
    return;
  const std::optional<int64_t> cut = CutDimension(slice);
  if (!cut) return;
  const std::vector<Literal>& offsets = values.Of(slice->operand(1 + *cut));
  if (offsets.empty()) return;
  const absl::StatusOr<ReplicaGroups::Lists> groups = GroupsOf(sum, grid);
  if (!groups.ok() ||
      !TakeTheirOwnParts(*groups, offsets, sum->shape().dim(*cut),
                         slice->shape().dim(*cut)))
    return;
  rewriter.Begin(slice);
  rewriter.Replace(
      rewriter.Emit(
          {kReduceScatter, slice->shape(), sum->operands(),
           PropertiesBuilder(rewriter.context(), collectives::FieldsOf(sum))
               .Set(field::kDimensions, Dims{*cut})
               .Build(),
           sum->callees()}),
      {sum});
}

class ReduceScatterCreator : public Pass {
 public:
  std::string_view name() const override { return "reduce-scatter-creator"; }

  absl::Status Run(Rewriter& rewriter) const override {
    const std::vector<Computation*> computations =
        collectives::ComputationsToRewrite(rewriter, kAllReduce);
    if (computations.empty()) return absl::OkStatus();
    const DeviceGrid grid = DeviceGridOf(rewriter.module());
    if (grid.count() <= 1 || grid.count() > kMaxDevices)
      return absl::OkStatus();
    DeviceValues values(grid, rewriter.call_graph());
    for (const Computation* computation : computations) {
      if (computation->is_erased()) continue;
      for (Instruction* slice :
           IndexOf(rewriter).Find(computation, {kDynamicSlice})) {
        if (rewriter.ShouldStop()) break;
        Rewrite(slice, grid, values, rewriter);
      }
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeReduceScatterCreator() {
  return std::make_unique<ReduceScatterCreator>();
}

}  // namespace hlopipe
