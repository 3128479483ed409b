// An all-reduce, as an all-gather and work on each device. It moves as many
// times more data as there are devices in a group, but takes any reducer and
// any type, such as the greatest of 64-bit integers that are held in pairs.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/ops/collective.h"
#include "hlo/ops/device_groups.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"

namespace hlopipe {
namespace {

using enum Opcode;

constexpr int64_t kLargestGroup = 1 << 16;
constexpr int64_t kFewDevices = 8;

// Nothing if the groups differ in size, which those of an all-gather may not.
std::optional<int64_t> DevicesPerGroup(const Instruction* collective) {
  const CollectiveView view(collective);
  const ReplicaGroups groups = view.groups();
  if (!groups.empty() && groups.form() == ReplicaGroups::Form::kLists) {
    for (const std::vector<int64_t>& group : groups.lists()) {
      if (group.size() != groups.lists()[0].size()) return std::nullopt;
    }
  }
  // Finding the grid may take a walk over the module.
  const bool needs_grid =
      groups.empty() ||
      view.ids() == CollectiveView::Ids::kReplicasWithAllPartitions;
  return GroupSizeOf(
      collective,
      needs_grid ? DeviceGridOf(collective->parent()->module()) : DeviceGrid());
}

bool GatherAndFold(Expansion& e) {
  const Instruction* root = e.root();
  const std::optional<int64_t> devices = DevicesPerGroup(root);
  if (!e.Has(kAllGather) || !devices || *devices < 1 ||
      *devices > kLargestGroup)
    return false;
  XlaOpVector rows;
  std::vector<Shape> stacks;
  for (const XlaOp operand : e.Operands()) {
    if (!operand.shape().is_array()) return false;
    rows.push_back(Reshape(operand, JoinDims({{1}, operand.dims()})));
    stacks.push_back(e.builder()->MakeShape(
        operand.type(), JoinDims({{*devices}, operand.dims()})));
  }
  // One instruction moves them all, since a channel cannot be shared.
  Context& context = e.builder()->context();
  const XlaOpVector gathered = Unpack(e.builder()->AddInstruction(
      kAllGather, rows,
      PropertiesBuilder(context, root->properties())
          .Set(field::kDimensions, {0})
          .Clear(Field::kBackendConfig)
          .Clear(Field::kOriginalValue)
          .Build(),
      stacks.size() == 1 ? stacks[0] : Shape::Tuple(context, stacks)));
  const ElementType type = root->callee()->root()->type();
  Expansion::Loop loop = {"device", *devices - 1, gathered, {}, kFewDevices};
  for (const XlaOp stack : gathered)
    loop.state.push_back(ConvertElementType(ElementAlong(stack, 0, 0), type));
  return e.Finish(e.Repeat(loop, [&](Index trip, XlaOps inputs, XlaOps state) {
    XlaOpVector totals;
    for (size_t i = 0; i < state.size(); ++i) {
      const XlaOp term = ElementAlong(inputs[i], 0, trip + 1);
      totals.push_back(e.Apply(root->callee(), {state[i], term})[0]);
    }
    return totals;
  }));
}

// all-reduce(x), to_apply=f => f(f(g[0], g[1]), ...), where g = all-gather(x)
constexpr RuleDefinition kByGathering = {.name = "all-reduce-by-gathering",
                                         .roots = {kAllReduce},
                                         .may_change = kOrderOfTerms,
                                         .traits = Rule::kAnyShape,
                                         .rewrite = Expand<GatherAndFold>};

}  // namespace

std::vector<Rule> AllReduceExpansions() { return MakeRules<kByGathering>(); }

}  // namespace hlopipe
