#include "passes/layout/layout_constraints.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "hlo/ops/dimension_map.h"
#include "passes/alias/buffer_uses.h"
#include "passes/alias/leaves.h"
#include "passes/core/markers.h"
#include "passes/core/target.h"
#include "passes/core/target_code.h"
#include "passes/layout/moves.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Whether its operands of the result's rank must have the result's order, as
// XLA's backends expect.
bool KeepsOrder(const Instruction* instruction) {
  switch (instruction->opcode()) {
    case kBitcastConvert:
    case kCholesky:
    case kConcatenate:
    case kDynamicSlice:
    case kDynamicUpdateSlice:
    case kFft:
    case kMap:
    case kPad:
    case kReduceWindow:
    case kReverse:
    case kScan:
    case kScatter:
    case kSelectAndScatter:
    case kSetDimensionSize:
    case kSlice:
    case kSort:
    case kTriangularSolve:
      return true;
    case kCustomCall:
      return IsMarkerCall(instruction);
    default:
      return IsElementwise(instruction->opcode()) ||
             IsCollective(instruction->opcode());
  }
}

// By computation: how much a byte that is copied there counts.
std::vector<double> WeightsOf(absl::Span<Computation* const> post_order,
                              const Rewriter& rewriter) {
  constexpr double kPerLoop = 16, kMost = 1e30;
  // A copy is not to change the form of a fusion, if it can stand outside.
  constexpr double kPerFusion = 1e6;
  std::vector<double> weights(rewriter.module().computation_id_limit(), 1);
  for (auto it = post_order.rbegin(); it != post_order.rend(); ++it) {
    double& weight = weights[(*it)->id()];
    for (const Instruction* caller : rewriter.call_graph().CallersOf(*it)) {
      const double factor = caller->is(kWhile)    ? kPerLoop
                            : caller->is(kFusion) ? kPerFusion
                                                  : 1;
      weight =
          std::clamp(weights[caller->parent()->id()] * factor, weight, kMost);
    }
  }
  return weights;
}

}  // namespace

// Arrays with fewer than two dimensions have no choice. They get nodes like all
// others, and no wishes.
class LayoutConstraints::Collector {
 public:
  // `target` is null if none has a say in the computation.
  Collector(LayoutConstraints& constraints, double weight, const Target* target)
      : constraints_(constraints),
        rewriter_(constraints.rewriter_),
        solver_(constraints.solver_),
        values_(constraints.values_),
        weight_(weight),
        target_(target) {}

  absl::Status Collect(const Computation* computation) {
    for (const Instruction* instruction : computation->instructions()) {
      if (PassesBuffersOn(instruction)) {
        values_.PassOn(instruction);
      } else {
        HLOPIPE_RETURN_IF_ERROR(Collect(instruction));
      }
    }
    const Instruction* root = computation->root();
    Node result = solver_.AddNodes(root->shape().leaf_count());
    constraints_.results_[computation->id()] = result;
    const auto leaves = LeavesOf(root->shape());
    for (size_t i = 0; i < leaves.size(); ++i, ++result) {
      if (leaves[i].rank() > 1)
        solver_.Prefer(values_[root][i], result, CostOf(leaves[i]));
    }
    return absl::OkStatus();
  }

  void FixSignature(const Computation* computation, const ProgramShape& shape) {
    for (size_t i = 0; i < shape.parameters.size(); ++i) {
      op_ = computation->parameter(i);
      FixResult(shape.parameters[i]);
    }
    Node result = ResultOf(computation);
    for (const Shape leaf : LeavesOf(shape.result))
      solver_.Fix(result++, leaf.minor_to_major(), computation->root());
  }

 private:
  absl::Status Collect(const Instruction* instruction) {
    op_ = instruction;
    values_.Define(op_, solver_.AddNodes(op_->shape().leaf_count()));
    std::vector<Node>& wanted = constraints_.wanted_;
    constraints_.first_operands_[op_->id()] =
        constraints_.wanted_starts_.size();
    for (const Instruction* operand : op_->operands()) {
      constraints_.wanted_starts_.push_back(wanted.size());
      wanted.insert(wanted.end(), operand->shape().leaf_count(), kAnyOrder);
    }
    AddNeedsOfOpcode();
    if (!op_->is(kFusion)) {
      for (const BufferUse& use : InPlaceUses(op_)) {
        if (use.result && HaveOneRank(use))
          Want(use.operand, use.leaf, values_[op_][*use.result]);
      }
    }
    HLOPIPE_RETURN_IF_ERROR(AddNeedsOfTarget());
    // Tiles were chosen for an order.
    if (!op_->shape().has_default_layout()) {
      const auto leaves = LeavesOf(op_->shape());
      for (size_t i = 0; i < leaves.size(); ++i) {
        if (leaves[i].is_tiled())
          solver_.Suggest(values_[op_][i], leaves[i].minor_to_major());
      }
    }
    for (size_t i = 0; i < op_->num_operands(); ++i) ConnectOperand(i);
    return absl::OkStatus();
  }

  void AddNeedsOfOpcode() {
    if (op_->is(kCall) || op_->is(kFusion) || IsControlFlow(op_->opcode()))
      return TieToCallees();
    for (const Computation* callee : op_->callees()) SuggestRowMajor(callee);
    if (op_->is(kParameter) || op_->is(kConstant)) return;
    if (op_->is(kInfeed)) return FixResult(op_->shape());
    if (op_->is(kOutfeed)) return FixOperand(0, op_->Get(field::kOutfeedShape));
    if (op_->properties().Has(Field::kOperandLayoutConstraints)) {
      const Shape constraints = op_->Get(field::kOperandLayoutConstraints);
      for (size_t i = 0; i < op_->num_operands(); ++i)
        FixOperand(i, constraints.element(i));
      return FixResult(op_->shape());
    }
    if (op_->is(kUnknown)) {
      for (size_t i = 0; i < op_->num_operands(); ++i)
        FixOperand(i, op_->operand(i)->shape());
      return FixResult(op_->shape());
    }
    if (op_->Get(field::kConstrainLayout) ||
        op_->Get(field::kCustomCallTarget) == "LayoutConstraint")
      FixResult(op_->shape());
    if (op_->shape().is_tuple() || ContinuesAsync(op_->opcode()))
      return TieByDimensionMap();
    if (KeepsOrder(op_)) return TieToResult();
    if (op_->is(kCustomCall) || op_->is(kDynamicReshape))
      return SuggestRowMajor();
    if (RearrangesOperand(op_->opcode()) || op_->is(kReduce)) LinkToOperand();
  }

  absl::Status AddNeedsOfTarget() {
    if (target_ == nullptr) return absl::OkStatus();
    const LayoutNeeds needs = target_->layouts().NeedsOf(op_);
    for (size_t i = 0; i < needs.operands.size() && i < op_->num_operands();
         ++i) {
      if (!needs.operands[i]) continue;
      HLOPIPE_ASSIGN_OR_RETURN(
          const std::vector<size_t> leaves,
          LeavesFor(*needs.operands[i], op_->operand(i)->shape()));
      for (const size_t leaf : leaves)
        solver_.Fix(WantedNode(i, leaf), *needs.operands[i], op_);
    }
    if (!needs.result) return absl::OkStatus();
    HLOPIPE_ASSIGN_OR_RETURN(const std::vector<size_t> leaves,
                             LeavesFor(*needs.result, op_->shape()));
    for (const size_t leaf : leaves)
      solver_.Fix(values_[op_][leaf], *needs.result, op_);
    return absl::OkStatus();
  }

  // An order is for the arrays of its rank.
  absl::StatusOr<std::vector<size_t>> LeavesFor(Dims order, Shape shape) const {
    if (!IsPermutation(order)) {
      return AtInstruction(
          InvalidArgument("the target wants the layout {",
                          absl::StrJoin(order, ","), "} for ", op_->name(),
                          ", which is no order of dimensions"),
          op_);
    }
    std::vector<size_t> found;
    const auto leaves = LeavesOf(shape);
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i].rank() == std::ssize(order)) found.push_back(i);
    }
    return found;
  }

  // --- Ties.

  void TieToCallees() {
    if (op_->is(kWhile)) {
      for (const Computation* callee : op_->callees())
        WantAll(0, callee->parameter(0));
      WantAll(0, op_);
      return TieResultTo(op_->callee(1));
    }
    const bool branches = op_->is(kConditional);
    for (size_t i = branches; i < op_->num_operands(); ++i)
      WantAll(i, branches ? op_->callee(i - 1)->parameter(0)
                          : op_->callee()->parameter(i));
    for (const Computation* callee : op_->callees()) TieResultTo(callee);
  }

  void TieResultTo(const Computation* callee) {
    Node result = ResultOf(callee);
    for (const Node own : values_[op_]) solver_.Tie(own, result++);
  }

  void TieToResult() {
    for (size_t i = 0; i < op_->num_operands(); ++i) {
      const Shape shape = op_->operand(i)->shape();
      if (shape.rank() > 1 && shape.rank() == op_->shape().rank())
        Want(i, 0, values_[op_][0]);
    }
  }

  // Arrays of one rank that run in step have one order: the results of a sort,
  // or an operand of an all-reduce and its sum.
  void TieByDimensionMap() {
    const DimensionMap map = DimensionMap::Of(op_);
    if (map.is_opaque()) return SuggestRowMajor();
    absl::flat_hash_map<std::pair<uint32_t, size_t>, Node> firsts;
    const auto tie = [&](const DimensionMap::Array& array, Node node) {
      for (const DimensionMap::FactorList& factors : array.dims) {
        for (const uint32_t factor : factors)
          solver_.Tie(node,
                      firsts.try_emplace({factor, array.dims.size()}, node)
                          .first->second);
      }
    };
    for (const DimensionMap::Array& array : map.results())
      tie(array, values_[op_][array.leaf]);
    for (const DimensionMap::Array& array : map.operands())
      tie(array, WantedNode(array.operand, array.leaf));
  }

  void LinkToOperand() {
    const Instruction* operand = op_->operand(0);
    // One that moves bytes in any case still runs faster if they stay in step.
    const bool may_be_free = MayBecomeBitcast(op_);
    if (may_be_free || (operand->shape().rank() > 1 && op_->shape().rank() > 1))
      solver_.Link(op_, values_[operand][0], values_[op_][0],
                   may_be_free ? CostOf(op_->shape()) : 0);
  }

  // --- Fixed orders.

  void FixResult(Shape shape) {
    const auto leaves = LeavesOf(shape);
    for (size_t i = 0; i < leaves.size(); ++i)
      solver_.Fix(values_[op_][i], leaves[i].minor_to_major(), op_);
  }

  void FixOperand(size_t index, Shape shape) {
    const auto leaves = LeavesOf(shape);
    const size_t count =
        std::min(leaves.size(), values_[op_->operand(index)].size());
    for (size_t i = 0; i < count; ++i)
      solver_.Fix(WantedNode(index, i), leaves[i].minor_to_major(), op_);
  }

  // Code that says nothing of layouts expects the default.
  void SuggestRowMajor() {
    for (const Node own : values_[op_]) solver_.Suggest(own, {});
    for (size_t i = 0; i < op_->num_operands(); ++i) {
      for (size_t leaf = 0; leaf < values_[op_->operand(i)].size(); ++leaf)
        solver_.Suggest(WantedNode(i, leaf), {});
    }
  }

  void SuggestRowMajor(const Computation* callee) {
    for (const Instruction* parameter : callee->parameters()) {
      for (const Node node : values_[parameter]) solver_.Suggest(node, {});
    }
    for (int64_t i = 0; i < callee->root()->shape().leaf_count(); ++i)
      solver_.Suggest(ResultOf(callee) + i, {});
  }

  // --- Operands.

  Node WantedNode(size_t index, size_t leaf) {
    Node& wanted = constraints_.Wanted(op_, index)[leaf];
    if (wanted == kAnyOrder) wanted = solver_.AddNodes(1);
    return wanted;
  }

  void Want(size_t index, size_t leaf, Node node) {
    Node& wanted = constraints_.Wanted(op_, index)[leaf];
    if (wanted == kAnyOrder) wanted = node;
    solver_.Tie(wanted, node);
  }

  void WantAll(size_t index, const Instruction* like) {
    for (size_t leaf = 0; leaf < values_[like].size(); ++leaf)
      Want(index, leaf, values_[like][leaf]);
  }

  void ConnectOperand(size_t index) {
    const Instruction* operand = op_->operand(index);
    if (operand->shape().is_array() && operand->shape().rank() < 2) return;
    if (IsMadeInAnyLayout(operand, rewriter_)) return;
    const auto leaves = LeavesOf(operand->shape());
    for (size_t i = 0; i < leaves.size(); ++i) {
      const Node wanted = constraints_.Wanted(op_, index)[i];
      if (wanted == kAnyOrder || leaves[i].rank() < 2) continue;
      // No copy can stand between the steps of one operation.
      if (ContinuesAsync(op_->opcode()) && index == 0) {
        solver_.Tie(values_[operand][i], wanted);
      } else {
        solver_.Prefer(values_[operand][i], wanted, CostOf(leaves[i]));
      }
    }
  }

  // XLA lets some custom calls change a shape in place.
  bool HaveOneRank(const BufferUse& use) const {
    return !op_->is(kCustomCall) ||
           LeavesOf(op_->operand(use.operand)->shape())[use.leaf].rank() ==
               LeavesOf(op_->shape())[*use.result].rank();
  }

  Node ResultOf(const Computation* computation) const {
    return constraints_.results_[computation->id()];
  }
  double CostOf(Shape array) const {
    // A copy is better made once a value has a type that the chip works in.
    constexpr double kPerMissingType = 1e3;
    const Target* target = rewriter_.target();
    const bool is_missing = target != nullptr && !target->Has(array.type());
    return weight_ * (is_missing ? kPerMissingType : 1) *
           static_cast<double>(array.ByteSize());
  }

  LayoutConstraints& constraints_;
  Rewriter& rewriter_;
  OrderSolver& solver_;
  LeafTable& values_;
  const double weight_;
  const Target* const target_;
  const Instruction* op_ = nullptr;  // The one that is being collected.
};

LayoutConstraints::LayoutConstraints(Rewriter& rewriter)
    : rewriter_(rewriter),
      values_(rewriter.module()),
      first_operands_(rewriter.module().instruction_id_limit()),
      results_(rewriter.module().computation_id_limit()) {}

absl::Status LayoutConstraints::Solve() {
  const Module& module = rewriter_.module();
  const std::vector<Computation*> post_order = module.ComputationsInPostOrder();
  const std::vector<double> weights = WeightsOf(post_order, rewriter_);
  const Target* target = rewriter_.target();
  const std::vector<bool> is_descriptive =
      target == nullptr ? std::vector<bool>(weights.size())
                        : FindDescriptiveBodies(module, *target);
  for (const Computation* computation : post_order) {
    Collector collector(*this, weights[computation->id()],
                        is_descriptive[computation->id()] ? nullptr : target);
    HLOPIPE_RETURN_IF_ERROR(collector.Collect(computation));
    if (computation == module.entry())
      collector.FixSignature(computation, EntryLayoutOf(module));
  }
  return solver_.Solve();
}

Shape LayoutConstraints::WithOrder(Shape array, Node node) {
  if (node == kAnyOrder || array.rank() < 2) return array;
  const Dims order = solver_.OrderOf(node);
  return order.empty() && array.has_default_layout()
             ? array
             : array.WithLayout({order, array.layout().details});
}

Shape LayoutConstraints::ResultOf(const Instruction* instruction, Shape shape) {
  return MapArrays(shape, [&](Shape array, int64_t leaf) {
    return WithOrder(array, values_[instruction][leaf]);
  });
}

Shape LayoutConstraints::OperandOf(const Instruction* user, size_t index,
                                   Shape shape) {
  return MapArrays(shape, [&](Shape array, int64_t leaf) {
    return WithOrder(array, Wanted(user, index)[leaf]);
  });
}

Shape LayoutConstraints::RootOf(const Computation* computation, Shape shape) {
  return MapArrays(shape, [&](Shape array, int64_t leaf) {
    return WithOrder(array, results_[computation->id()] + leaf);
  });
}

ProgramShape EntryLayoutOf(const Module& module) {
  if (module.config().entry_layout) return *module.config().entry_layout;
  ProgramShape shape = {.result = module.entry()->root()->shape()};
  for (const Instruction* parameter : module.entry()->parameters())
    shape.parameters.push_back(parameter->shape());
  return shape;
}

bool IsMadeInAnyLayout(const Instruction* value, Rewriter& rewriter) {
  return (value->is(kBroadcast) || value->is(kIota)) &&
         !value->has_control_edges() && !rewriter.IsPinned(value) &&
         (rewriter.target() == nullptr ||
          !rewriter.target()->layouts().NeedsOf(value).result);
}

}  // namespace hlopipe
