#include "passes/spmd/propagation/graph.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/shardy/names.h"
#include "passes/core/call_graph.h"
#include "passes/core/markers.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/blame.h"
#include "passes/spmd/propagation/body.h"
#include "passes/spmd/propagation/callees.h"
#include "passes/spmd/propagation/marks.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/propagation/rule.h"
#include "passes/spmd/propagation/step.h"

namespace hlopipe::spmd {
namespace {

using enum Opcode;
using Kind = Sharding::Kind;

// Calls can multiply a module exponentially. Once instances have added this
// many nodes, further callers share those that there are.
constexpr size_t kMaxGrowth = size_t{1} << 20;
constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

bool HasManualRegions(const Module& module) {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if ((!instruction->sharding().empty() &&
           instruction->sharding().Involves(Kind::kManual)) ||
          (instruction->is(kCustomCall) && IsManualBoundary(instruction)))
        return true;
    }
  }
  return false;
}

// As bits: those of the backend config `unspecified_dims=[0,2]`.
absl::StatusOr<uint64_t> OpenDimsOf(const Instruction* instruction) {
  const std::optional<std::string_view> list = UnspecifiedDimsOf(instruction);
  uint64_t open = 0;
  for (const std::string_view number : absl::StrSplit(
           list.value_or(""), absl::ByAnyChar("[], "), absl::SkipEmpty())) {
    uint32_t dim = 0;
    if (!absl::SimpleAtoi(number, &dim) || dim >= instruction->shape().rank())
      return InvalidArgument("its unspecified_dims has '", number,
                             "', which is no dimension of ",
                             instruction->shape());
    open |= uint64_t{1} << dim;
  }
  return open;
}

absl::StatusOr<Flow> AllowedFlowOf(const Instruction* instruction) {
  const std::optional<std::string_view> hint =
      instruction->attributes().Find(shardy::kDirectionHint);
  if (!hint ||
      (!instruction->is(kCustomCall) && !instruction->is(kOptimizationBarrier)))
    return kBothWays;
  uint32_t number = 0;
  if (!absl::SimpleAtoi(hint->substr(0, hint->find(':')), &number) ||
      number > kBothWays)
    return InvalidArgument("the hint ", shardy::kDirectionHint,
                           " is no direction: ", *hint);
  return static_cast<Flow>(number);
}

// One of the module's `allow_spmd_sharding_propagation_to_...`, if it says.
std::optional<bool> FlagAt(const std::vector<bool>& flags, size_t index) {
  if (flags.size() == 1) return flags[0];
  return index < flags.size() ? std::optional<bool>(flags[index])
                              : std::nullopt;
}

class Builder {
 public:
  Builder(Rewriter& rewriter, Partials& partials, Rules& rules)
      : rewriter_(rewriter),
        module_(rewriter.module()),
        partials_(partials),
        rules_(rules),
        last_instances_(module_.computation_id_limit(), kNone) {
    graph_.bodies.resize(module_.computation_id_limit());
    graph_.has_manual_regions = HasManualRegions(module_);
    graph_.values.reserve(module_.instruction_count());
    graph_.links.reserve(module_.instruction_count());
  }

  absl::StatusOr<Graph> Run() && {
    Enter(module_.entry(), {});
    while (!stack_.empty()) {
      const Frame frame = stack_.back();
      const Body& body = *graph_.instances[frame.instance].body;
      if (frame.node == body.size()) {
        graph_.instances_in_post_order.push_back(frame.instance);
        stack_.pop_back();
        continue;
      }
      instruction_ = body.instruction(frame.node);
      at_ = frame;
      const absl::Status status =
          CallsOnArrays(instruction_->opcode()) ? VisitCaller() : Visit();
      if (!status.ok()) return Blame(instruction_, status);
    }
    JoinDonations();
    Renumber();
    return std::move(graph_);
  }

 private:
  // Where the values of a node start in Graph::leaves.
  using Leaves = uint32_t;

  struct Frame {
    uint32_t instance = 0;
    uint32_t node = 0;
    uint32_t next_callee = 0;
    // Null for the entry.
    const Instruction* caller = nullptr;
    uint32_t caller_node = 0;
    uint32_t first_argument = 0;
  };

  // --- Nodes.

  const Body& BodyOf(uint32_t instance) const {
    return *graph_.instances[instance].body;
  }
  Graph::Node& NodeOf(uint32_t instance, uint32_t node) {
    return graph_.nodes[graph_.instances[instance].first_node + node];
  }
  Graph::Node& CurrentNode() { return NodeOf(at_.instance, at_.node); }
  Leaves LeavesOfOperand(uint32_t instance, uint32_t node, size_t operand) {
    return NodeOf(instance, BodyOf(instance).operands(node)[operand])
        .first_leaf;
  }
  Leaves LeavesOfOperand(size_t operand) {
    return LeavesOfOperand(at_.instance, at_.node, operand);
  }
  ValueId At(Leaves leaves, int64_t i) const {
    return graph_.leaves[leaves + i];
  }
  bool IsEntryRoot() const {
    return at_.instance == 0 && instruction_->is_root();
  }
  // Whether the current node cannot just be another name for existing values.
  bool NeedsOwnValues() const {
    if (!instruction_->sharding().empty() || IsEntryRoot()) return true;
    return instruction_->is_root() && !ForwardsResult(at_.caller);
  }

  // Of element `index` among the leaves of `tuple`.
  int64_t OffsetOf(Shape tuple, int64_t index) {
    std::vector<int64_t>& offsets = offsets_[tuple];
    if (offsets.empty()) {
      offsets.push_back(0);
      for (const Shape element : tuple.elements())
        offsets.push_back(offsets.back() + element.leaf_count());
    }
    return offsets[index];
  }

  // --- Values.

  void AddValues(Shape shape) {
    if (shape.is_tuple()) {
      for (const Shape element : shape.elements()) AddValues(element);
      return;
    }
    graph_.leaves.push_back(graph_.values.size());
    parents_.push_back(graph_.values.size());
    graph_.values.push_back({.shape = shape,
                             .partial = partials_.Open(shape.rank()),
                             .owner = instruction_});
  }

  absl::Status State(ValueId id, Sharding sharding, uint64_t open = 0) {
    Value& value = graph_.values[Find(id)];
    HLOPIPE_ASSIGN_OR_RETURN(
        value.statement, partials_.Read(sharding, value.shape.rank(), open));
    value.partial = value.statement->at_first;
    return absl::OkStatus();
  }

  // Those of which nothing is said stay whole.
  absl::Status Close(Leaves leaves, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      if (graph_.values[Find(At(leaves, i))].statement == nullptr)
        HLOPIPE_RETURN_IF_ERROR(State(At(leaves, i), {}));
    }
    return absl::OkStatus();
  }

  // Whether the module lets propagation choose the sharding of that leaf of an
  // argument or of the result.
  std::optional<bool> MayChoose(int64_t leaf) const {
    const ModuleConfig& config = module_.config();
    if (!instruction_->is(kParameter))
      return FlagAt(config.allow_sharding_propagation_to_output, leaf);
    return FlagAt(config.allow_sharding_propagation_to_parameters,
                  module_.entry()->parameters().size() == 1 ? leaf : at_.node);
  }

  // Gives the current node new values, with what its sharding says.
  absl::StatusOr<Leaves> Define() {
    const Leaves leaves = CurrentNode().first_leaf = graph_.leaves.size();
    const Shape shape = instruction_->shape();
    AddValues(shape);
    const bool is_in_signature =
        at_.instance == 0 &&
        (instruction_->is(kParameter) || instruction_->is_root());
    // A token may have the sharding of the data that was sent.
    if ((instruction_->sharding().empty() && !is_in_signature) ||
        shape.is_token())
      return leaves;
    HLOPIPE_ASSIGN_OR_RETURN(const uint64_t open, OpenDimsOf(instruction_));
    const std::vector<Sharding> said = instruction_->sharding().OfLeaves(shape);
    for (int64_t i = 0; i < std::ssize(said); ++i) {
      const ValueId id = At(leaves, i);
      bool is_stated = !said[i].empty() && said[i].kind() != Kind::kUnknown;
      graph_.values[id].is_in_signature = is_in_signature;
      if (const auto may = is_in_signature ? MayChoose(i) : std::nullopt) {
        // XLA writes `{replicated}` for a leaf that has no sharding.
        const bool is_filler =
            said[i].kind() == Kind::kReplicated && said[i].metadata().empty();
        is_stated = !*may || (is_stated && !is_filler);
      }
      if (is_stated) HLOPIPE_RETURN_IF_ERROR(State(id, said[i], open));
      if (const std::optional<ShardGroup> group = said[i].group())
        HLOPIPE_RETURN_IF_ERROR(JoinGroup(id, *group));
    }
    return leaves;
  }

  ValueId Find(ValueId id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  // Makes them one value. If the program speaks of both, `a` prevails.
  void Unite(ValueId a, ValueId b) {
    a = Find(a);
    b = Find(b);
    if (graph_.values[a].statement == nullptr &&
        graph_.values[b].statement != nullptr)
      std::swap(a, b);
    parents_[b] = a;
    graph_.values[a].is_control_flow |= graph_.values[b].is_control_flow;
    graph_.values[a].is_in_signature |= graph_.values[b].is_in_signature;
  }
  void UniteEach(Leaves a, Leaves b, int64_t count) {
    for (int64_t i = 0; i < count; ++i) Unite(At(a, i), At(b, i));
  }
  bool AreBothStated(ValueId a, ValueId b) {
    return graph_.values[Find(a)].statement != nullptr &&
           graph_.values[Find(b)].statement != nullptr;
  }

  absl::Status JoinGroup(ValueId member, ShardGroup group) {
    const ValueId first =
        groups_.try_emplace({group.kind, group.id}, member).first->second;
    const Shape shape = graph_.values[first].shape;
    if (shape.dims() != graph_.values[member].shape.dims())
      return InvalidArgument("it puts ", graph_.values[member].shape,
                             " into a sharding group of ", shape);
    if (group.kind == ShardGroup::Kind::kLike || AreBothStated(first, member)) {
      AddLink(rules_.Identity(shape), first, member);
    } else {
      Unite(first, member);
    }
    return absl::OkStatus();
  }

  // A result can take an argument's buffer only if both are split alike.
  void JoinDonations() {
    const auto value_at = [&](uint32_t node, const ShapeIndex& index) {
      Shape shape = BodyOf(0).instruction(node)->shape();
      if (!shape.At(index) || shape.At(index).is_tuple()) return kNone;
      int64_t leaf = 0;
      for (const int64_t element : index) {
        leaf += OffsetOf(shape, element);
        shape = shape.element(element);
      }
      return At(NodeOf(0, node).first_leaf, leaf);
    };
    for (const InputOutputAlias& alias : module_.config().aliases) {
      if (alias.parameter >= std::ssize(module_.entry()->parameters()))
        continue;
      const ValueId from = value_at(alias.parameter, alias.parameter_index);
      const ValueId to = value_at(BodyOf(0).root(), alias.output_index);
      if (from != kNone && to != kNone && !AreBothStated(from, to) &&
          graph_.values[from].shape.dims() == graph_.values[to].shape.dims())
        Unite(from, to);
    }
  }

  // Puts, in the place of each value, the one that it was united with.
  void Renumber() {
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (Find(id) != id) graph_.values[id].statement = nullptr;
    }
    for (ValueId& id : graph_.leaves) id = Find(id);
    for (ValueId& id : graph_.linked) id = Find(id);
    for (auto* edges : {&graph_.constraints, &graph_.dependencies}) {
      for (Graph::Edge& edge : *edges) edge = {Find(edge.from), Find(edge.to)};
    }
    for (Graph::Crossing& crossing : graph_.crossings) {
      crossing.outside = Find(crossing.outside);
      crossing.inside = Find(crossing.inside);
    }
  }

  // --- Links.

  void AddLink(const Rule* rule, ValueId from, ValueId to,
               Flow allowed = kBothWays) {
    if (rule->factors.empty() || allowed == kNoFlow) return;
    graph_.links.push_back(
        {rule, static_cast<uint32_t>(graph_.linked.size()), allowed,
         IsEntryRoot() && IsPlumbing(instruction_->opcode())});
    graph_.linked.insert(graph_.linked.end(), {from, to});
  }

  // Tokens enter and leave manual regions unmarked, so they tell nothing.
  void AddDependency(ValueId from, ValueId to) {
    if (graph_.has_manual_regions && !graph_.values[from].shape.is_token())
      graph_.dependencies.push_back({from, to});
  }

  void LinkEach(Leaves from, Leaves to, int64_t count,
                Flow allowed = kBothWays) {
    for (int64_t i = 0; i < count; ++i) {
      AddLink(rules_.Identity(graph_.values[At(to, i)].shape), At(from, i),
              At(to, i), allowed);
      AddDependency(At(from, i), At(to, i));
    }
  }

  // The current node is `from` under another name.
  absl::Status Forward(Leaves from) {
    CurrentNode().first_leaf = from;
    if (!NeedsOwnValues()) return absl::OkStatus();
    HLOPIPE_ASSIGN_OR_RETURN(const Leaves own, Define());
    LinkEach(from, own, instruction_->shape().leaf_count());
    return absl::OkStatus();
  }

  // --- Instructions without callees on arrays.

  absl::Status Visit() {
    ++stack_.back().node;
    const Opcode opcode = instruction_->opcode();
    const bool is_checked =
        !instruction_->properties().Has(Field::kUnknownFields);
    if (opcode == kParameter) return VisitParameter();
    if (opcode == kTuple && is_checked) return VisitTuple();
    if (opcode == kGetTupleElement && is_checked)
      return Forward(LeavesOfOperand(0) +
                     OffsetOf(instruction_->operand(0)->shape(),
                              instruction_->Get(field::kTupleIndex)));
    if (ForwardsOperand(opcode) && is_checked) return VisitIdentity();
    if (opcode == kCustomCall) {
      if (IsGroupMark(instruction_)) return VisitGroupMark();
      if (IsShardingConstraint(instruction_)) return VisitIdentity();
      if (IsManualBoundary(instruction_)) return VisitBoundary();
    }
    return VisitByRule();
  }

  absl::Status VisitParameter() {
    if (at_.caller == nullptr) return Define().status();
    const uint32_t parent = graph_.instances[at_.instance].parent;
    const int64_t count = instruction_->shape().leaf_count();
    if (at_.caller->is(kWhile)) {
      HLOPIPE_ASSIGN_OR_RETURN(const Leaves own, Define());
      UniteEach(NodeOf(parent, at_.caller_node).first_leaf, own, count);
      return absl::OkStatus();
    }
    if (at_.caller->is(kAsyncStart)) {
      HLOPIPE_ASSIGN_OR_RETURN(const Leaves own, Define());
      return Close(own, count);
    }
    return Forward(LeavesOfOperand(parent, at_.caller_node,
                                   at_.first_argument + at_.node));
  }

  absl::Status VisitTuple() {
    const Leaves packed = graph_.leaves.size();
    for (size_t i = 0; i < instruction_->num_operands(); ++i) {
      const Leaves element = LeavesOfOperand(i);
      for (int64_t j = 0; j < instruction_->operand(i)->shape().leaf_count();
           ++j)
        graph_.leaves.push_back(At(element, j));
    }
    return Forward(packed);
  }

  absl::Status VisitIdentity() {
    const Shape shape = instruction_->shape();
    if (!Compatible(shape, instruction_->operand(0)->shape())) {
      if (!instruction_->is(kCustomCall)) return VisitByRule();
      return InvalidArgument("a constraint must have its operand's shape");
    }
    HLOPIPE_ASSIGN_OR_RETURN(const Flow allowed, AllowedFlowOf(instruction_));
    HLOPIPE_ASSIGN_OR_RETURN(const Leaves own, Define());
    const Leaves operand = LeavesOfOperand(0);
    LinkEach(operand, own, shape.leaf_count(), allowed);
    if (!instruction_->is(kCustomCall) || allowed != kBothWays)
      return absl::OkStatus();
    for (int64_t i = 0; i < shape.leaf_count(); ++i)
      graph_.constraints.push_back({At(operand, i), At(own, i)});
    return absl::OkStatus();
  }

  absl::Status VisitGroupMark() {
    const Shape shape = instruction_->operand(0)->shape();
    if (shape.is_tuple() || (instruction_->shape().leaf_count() > 0 &&
                             !Compatible(shape, instruction_->shape())))
      return InvalidArgument("it must put one array into its group");
    CurrentNode().first_leaf = LeavesOfOperand(0);
    return JoinGroup(At(LeavesOfOperand(0), 0),
                     instruction_->sharding().group().value_or(ShardGroup()));
  }

  absl::Status VisitBoundary() {
    const Shape shape = instruction_->shape();
    if (instruction_->num_operands() != 1 || !shape.is_array() ||
        !instruction_->operand(0)->shape().is_array() ||
        instruction_->operand(0)->shape().rank() != shape.rank())
      return InvalidArgument(
          "the boundary of a manual region takes an array of its own rank");
    if (instruction_->sharding().empty())
      return InvalidArgument(
          "the boundary of a manual region needs a sharding");
    HLOPIPE_ASSIGN_OR_RETURN(const Leaves own, Define());
    const ValueId from = At(LeavesOfOperand(0), 0), to = At(own, 0);
    AddLink(rules_.Crossing(instruction_->operand(0)->shape(), shape), from,
            to);
    const bool enters =
        instruction_->Get(field::kCustomCallTarget) == shardy::kToShardTarget;
    graph_.crossings.push_back(
        {instruction_, enters, enters ? from : to, enters ? to : from});
    return absl::OkStatus();
  }

  void AddDependencies(Leaves own) {
    const int64_t count = instruction_->shape().leaf_count();
    if (!graph_.has_manual_regions || count == 0) return;
    int64_t hub = 0;
    while (hub + 1 < count && graph_.values[At(own, hub)].shape.is_token())
      ++hub;
    for (size_t i = 0; i < instruction_->num_operands(); ++i) {
      for (int64_t j = 0; j < instruction_->operand(i)->shape().leaf_count();
           ++j)
        AddDependency(At(LeavesOfOperand(i), j), At(own, hub));
    }
    for (int64_t i = 0; i < count; ++i) {
      if (i != hub) AddDependency(At(own, hub), At(own, i));
    }
  }

  absl::Status VisitByRule() {
    HLOPIPE_ASSIGN_OR_RETURN(const Leaves own, Define());
    AddDependencies(own);
    // It has no neighbours yet, and a rule of its own for each literal.
    if (instruction_->is(kConstant)) return absl::OkStatus();
    HLOPIPE_ASSIGN_OR_RETURN(const Rule* rule, rules_.Of(instruction_));
    if (rule->is_opaque) return Close(own, instruction_->shape().leaf_count());
    if (rule->arrays.size() < 2) return absl::OkStatus();
    graph_.links.push_back({rule, static_cast<uint32_t>(graph_.linked.size())});
    for (size_t i = 0; i < rule->arrays.size(); ++i) {
      const Rule::Array& array = rule->arrays[i];
      graph_.linked.push_back(
          At(i < rule->first_result ? LeavesOfOperand(array.operand) : own,
             array.leaf));
    }
    return absl::OkStatus();
  }

  // --- Calls, loops and branches.

  uint32_t Enter(const Computation* computation, Frame frame) {
    std::unique_ptr<Body>& body = graph_.bodies[computation->id()];
    if (body == nullptr) {
      body = std::make_unique<Body>(computation, graph_.has_manual_regions,
                                    rewriter_);
    } else {
      growth_ += body->size();
    }
    frame.instance = graph_.instances.size();
    graph_.instances.push_back(
        {body.get(), static_cast<uint32_t>(graph_.nodes.size()), at_.instance});
    graph_.nodes.resize(graph_.nodes.size() + body->size());
    stack_.push_back(frame);
    return last_instances_[computation->id()] = frame.instance;
  }

  // Lets the current node call an instance that has a caller already.
  void Share(uint32_t instance, size_t callee) {
    graph_.instances[instance].is_shared = true;
    if (instruction_->is(kWhile))
      return UniteEach(NodeOf(instance, 0).first_leaf, CurrentNode().first_leaf,
                       instruction_->shape().leaf_count());
    const auto [first, end] = ArgumentsOf(instruction_, callee);
    for (size_t i = first; i < end; ++i)
      LinkEach(LeavesOfOperand(i), NodeOf(instance, i - first).first_leaf,
               instruction_->operand(i)->shape().leaf_count());
  }

  // It is visited before each of its callees, and once after the last.
  absl::Status VisitCaller() {
    const size_t index = stack_.back().next_callee++;
    if (index == 0) HLOPIPE_RETURN_IF_ERROR(BeginCaller());
    if (index == instruction_->callees().size()) {
      stack_.back().next_callee = 0;
      ++stack_.back().node;
      return EndCaller();
    }
    const Computation* callee = instruction_->callee(index);
    uint32_t instance = last_instances_[callee->id()];
    // A channel must stay with one instruction.
    const bool has_room =
        (growth_ < kMaxGrowth || IsEntryRoot()) &&
        !rewriter_.call_graph().Holds(callee, CallGraph::kSendOrRecv);
    if (instance == kNone || has_room) {
      instance = Enter(callee, {.caller = instruction_,
                                .caller_node = at_.node,
                                .first_argument = static_cast<uint32_t>(
                                    ArgumentsOf(instruction_, index).first)});
    } else {
      Share(instance, index);
    }
    graph_.callees[CurrentNode().first_callee + index] = instance;
    return absl::OkStatus();
  }

  absl::Status BeginCaller() {
    CurrentNode().first_callee = graph_.callees.size();
    graph_.callees.resize(graph_.callees.size() +
                          instruction_->callees().size());
    if (ForwardsResult(instruction_)) return absl::OkStatus();
    HLOPIPE_ASSIGN_OR_RETURN(const Leaves own, Define());
    const int64_t count = instruction_->shape().leaf_count();
    if (instruction_->is(kAsyncStart)) {
      AddDependencies(own);
      return Close(own, count);
    }
    for (int64_t i = 0; i < count; ++i)
      graph_.values[At(own, i)].is_control_flow =
          IsControlFlow(instruction_->opcode());
    if (instruction_->is(kWhile)) LinkEach(LeavesOfOperand(0), own, count);
    if (instruction_->is(kConditional)) {
      for (int64_t i = 0; i < count; ++i) {
        if (!graph_.values[At(own, i)].shape.is_token())
          AddDependency(At(LeavesOfOperand(0), 0), At(own, i));
      }
    }
    return absl::OkStatus();
  }

  absl::Status EndCaller() {
    // A loop's first callee is its condition.
    for (size_t i = instruction_->is(kWhile) ? 1 : 0;
         i < instruction_->callees().size(); ++i) {
      const uint32_t callee = graph_.callees[CurrentNode().first_callee + i];
      const Leaves root = NodeOf(callee, BodyOf(callee).root()).first_leaf;
      const int64_t count =
          instruction_->callee(i)->root()->shape().leaf_count();
      if (ForwardsResult(instruction_)) {
        CurrentNode().first_leaf = root;
      } else if (instruction_->is(kAsyncStart)) {
        return Close(root, count);
      } else if (graph_.instances[callee].is_shared) {
        UniteEach(root, CurrentNode().first_leaf, count);
      } else {
        UniteEach(CurrentNode().first_leaf, root, count);
      }
    }
    return absl::OkStatus();
  }

  Rewriter& rewriter_;
  const Module& module_;
  Partials& partials_;
  Rules& rules_;
  Graph graph_;
  std::vector<Frame> stack_;
  // What is being visited.
  Frame at_;
  Instruction* instruction_ = nullptr;
  std::vector<ValueId> parents_;          // Of united values.
  std::vector<uint32_t> last_instances_;  // By computation id.
  size_t growth_ = 0;
  absl::flat_hash_map<Shape, std::vector<int64_t>> offsets_;
  absl::flat_hash_map<std::pair<ShardGroup::Kind, int64_t>, ValueId> groups_;
};

}  // namespace

absl::StatusOr<Graph> BuildGraph(Rewriter& rewriter, Partials& partials,
                                 Rules& rules) {
  return Builder(rewriter, partials, rules).Run();
}

}  // namespace hlopipe::spmd
