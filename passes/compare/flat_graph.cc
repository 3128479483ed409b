#include "passes/compare/flat_graph.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/derive.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "passes/compare/operations.h"

namespace hlopipe::internal {
namespace {

// By instruction id: whether its computation's result or a side effect needs
// it.
std::vector<bool> LiveInstructions(const Module& module) {
  std::vector<bool> live(module.instruction_id_limit());
  std::vector<bool> has_effect(module.computation_id_limit());
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    live[computation->root()->id()] = true;
    for (const Instruction* at = computation->last(); at != nullptr;
         at = at->previous()) {
      if (at->has_own_side_effect() ||
          absl::c_any_of(at->callees(), [&](const Computation* callee) {
            return static_cast<bool>(has_effect[callee->id()]);
          })) {
        live[at->id()] = true;
        has_effect[computation->id()] = true;
      }
      if (!live[at->id()]) continue;
      for (const Instruction* operand : at->operands())
        live[operand->id()] = true;
    }
  }
  return live;
}

// Not the id of its stack frame, since compilers renumber those, and inlining
// adds outer frames.
uint64_t PlaceOf(const Instruction* instruction, const StackFrameIndex& index) {
  const OpMetadata metadata = instruction->metadata().fields();
  const int32_t frame = metadata.stack_frame_id;
  if (frame >= 1 && frame <= std::ssize(index.frames)) {
    const int32_t id = index.frames[frame - 1].location_id;
    if (id >= 1 && id <= std::ssize(index.locations)) {
      const StackFrameIndex::Location& location = index.locations[id - 1];
      return absl::HashOf(location.line, location.column);
    }
  }
  return absl::HashOf(metadata.source_line, metadata.source_column);
}

class Flattener {
 public:
  Flattener(const Module& module, const AttributePolicies& policies,
            const KeyFilter& keys, Context& context)
      : module_(module),
        policies_(policies),
        keys_(keys),
        context_(context),
        live_(LiveInstructions(module)),
        value_of_(module.instruction_id_limit(), kNoNode),
        entered_(module.computation_id_limit()),
        repeat_budget_(4 * module.instruction_count() + 100'000) {}

  FlatGraph Run() && {
    graph_.nodes.reserve(module_.instruction_count());
    graph_.scopes.emplace_back();
    stack_.push_back({.at = module_.entry()->first()});
    while (!stack_.empty()) Step();
    for (const Instruction* parameter : module_.entry()->parameters())
      graph_.parameters.push_back(ValueOf(parameter));
    graph_.result = ValueOf(module_.entry()->root());
    for (FlatScope& scope : graph_.scopes) {
      if (scope.owner == kNoNode)
        scope.owner = graph_.scopes[scope.outer].owner;
    }
    MarkNeeded();
    return std::move(graph_);
  }

 private:
  // A scope, and how far it has been read.
  struct Frame {
    const Instruction* at = nullptr;
    int32_t scope = 0;
    // What its one parameter is at first, if it is a loop's or a branch.
    NodeId argument = kNoNode;
    bool is_live = true;
    // Of the callees of `at`.
    size_t next_callee = 0;
    absl::InlinedVector<NodeId, 2> results;
    absl::InlinedVector<int32_t, 2> scopes;
  };

  void MarkNeeded() {
    graph_.nodes[graph_.result].is_needed = true;
    for (NodeId id = graph_.size(); id-- > 0;) {
      FlatNode& node = graph_.nodes[id];
      node.is_needed |= node.instruction->has_own_side_effect();
      if (!node.is_needed) continue;
      for (const NodeId input : node.inputs)
        graph_.nodes[input].is_needed = true;
    }
  }

  void Step() {
    Frame& frame = stack_.back();
    if (frame.at == nullptr) {
      const int32_t scope = frame.scope;
      stack_.pop_back();
      if (stack_.empty()) return;
      Frame& outer = stack_.back();
      outer.scopes.push_back(scope);
      outer.results.push_back(
          ValueOf(outer.at->callee(outer.next_callee - 1)->root()));
    } else if (frame.next_callee < frame.at->callees().size()) {
      Enter(frame, frame.at->callee(frame.next_callee++));
    } else {
      AddInstruction(frame);
      frame.at = frame.at->next();
      frame.next_callee = 0;
      frame.results.clear();
      frame.scopes.clear();
    }
  }

  void Enter(const Frame& outer, const Computation* callee) {
    if (entered_[callee->id()]) {
      if (callee->size() > repeat_budget_) return;
      repeat_budget_ -= callee->size();
    }
    entered_[callee->id()] = true;
    const Instruction* caller = outer.at;
    const FlatScope around = graph_.scopes[outer.scope];
    const AttributeSet given = Shared(HintsForCallees(context_, caller));
    const bool on_arrays = CallsOnArrays(caller->opcode());
    Frame frame = {.at = callee->first(),
                   .scope = static_cast<int32_t>(graph_.scopes.size()),
                   .is_live = outer.is_live && live_[caller->id()]};
    if (IsControlFlow(caller->opcode())) {
      frame.argument = ValueOf(
          caller->operand(caller->is(Opcode::kWhile) ? 0 : outer.next_callee));
    }
    graph_.scopes.push_back(
        {.caller = caller,
         .outer = outer.scope,
         .path = absl::HashOf(around.path, caller->name(), outer.next_callee),
         .owed = on_arrays ? Overlay(around.owed, WithoutPinned(given))
                           : AttributeSet(),
         .given = Overlay(around.given, given),
         .around = Overlay(around.around, Shared(caller->attributes())),
         .is_reducer = around.is_reducer || !on_arrays});
    stack_.push_back(std::move(frame));
  }

  void AddInstruction(const Frame& frame) {
    const Instruction* instruction = frame.at;
    const Shape shape = instruction->shape();
    FlatNode node = {
        .instruction = instruction,
        .scope = frame.scope,
        .place = PlaceOf(instruction, module_.config().stack_frames),
        .kind = KindOf(instruction),
        .extent = absl::HashOf(shape.dims(), shape.is_tuple()),
        .own = Shared(instruction->attributes()),
        .is_live = frame.is_live && live_[instruction->id()]};
    node.operation =
        absl::HashOf(instruction->opcode(), instruction->type(), node.extent,
                     Import(context_, instruction->properties()));
    if (HasLanes(instruction)) {
      value_of_[instruction->id()] = AddLanes(node, frame);
      return;
    }
    for (const Instruction* operand : instruction->operands())
      node.inputs.push_back(ValueOf(operand));
    node.inputs.insert(node.inputs.end(), frame.results.begin(),
                       frame.results.end());
    AssignRole(frame, node);
    const NodeId wrapped = node.role == Role::kWrapper ? node.carried : kNoNode;
    const NodeId id = Add(std::move(node));
    value_of_[instruction->id()] = wrapped == kNoNode ? id : wrapped;
    if (!IsControlFlow(instruction->opcode())) return;
    for (const int32_t scope : frame.scopes) graph_.scopes[scope].owner = id;
  }

  // Returns a junction of them.
  NodeId AddLanes(FlatNode whole, const Frame& frame) {
    const Instruction* instruction = whole.instruction;
    FlatNode lane = whole;
    lane.role = Role::kHeavy;
    for (const Instruction* operand : instruction->operands()) {
      ++lane.lane;
      lane.inputs = {ValueOf(operand)};
      lane.inputs.insert(lane.inputs.end(), frame.results.begin(),
                         frame.results.end());
      whole.inputs.push_back(Add(lane));
    }
    whole.role = Role::kJunction;
    whole.kind = absl::HashOf(Opcode::kTuple);
    whole.own = {};
    return Add(std::move(whole));
  }

  void AssignRole(const Frame& frame, FlatNode& node) const {
    const Instruction* instruction = node.instruction;
    const Instruction* caller = graph_.scopes[frame.scope].caller;
    const auto carry = [&](Role role, NodeId value) {
      node.role = role;
      node.carried = value;
    };
    if (WrapsCallee(instruction->opcode()) && !frame.results.empty()) {
      carry(Role::kWrapper, frame.results.front());
    } else if (instruction->is(Opcode::kAsyncDone) ||
               instruction->is(Opcode::kAsyncUpdate)) {
      carry(Role::kWrapper, node.inputs.front());
    } else if (instruction->is(Opcode::kParameter)) {
      const size_t number = instruction->Get(field::kParameterNumber);
      node.role = Role::kJunction;
      if (frame.argument != kNoNode) {
        carry(Role::kPassage, frame.argument);
      } else if (caller != nullptr && WrapsCallee(caller->opcode()) &&
                 number < caller->num_operands()) {
        carry(Role::kWrapper, ValueOf(caller->operand(number)));
      }
    } else if (instruction->is(Opcode::kGetTupleElement)) {
      AssignRoleOfElement(node);
    } else if (instruction->is(Opcode::kTuple) ||
               (IsMarker(instruction) && instruction->is(Opcode::kCustomCall) &&
                node.inputs.size() > 1)) {
      node.role = Role::kJunction;
    } else if (instruction->is(Opcode::kConstant) ||
               (instruction->is(Opcode::kBroadcast) &&
                graph_[node.inputs.front()].role == Role::kConstant)) {
      node.role = Role::kConstant;
    } else if (IsMarker(instruction)) {
      carry(Role::kPassage, node.inputs.front());
    } else if (IsGlue(instruction)) {
      carry(Role::kGlue, node.inputs.front());
    } else {
      node.role = IsHeavy(instruction) ? Role::kHeavy : Role::kLight;
    }
  }

  void AssignRoleOfElement(FlatNode& node) const {
    const NodeId operand = node.inputs.front();
    const NodeId source = tuple_of_[operand];
    const FlatNode& tuple = graph_[source];
    const size_t index = node.instruction->Get(field::kTupleIndex);
    if (tuple.role != Role::kJunction) {
      node.role = Role::kPassage;
      node.carried = source;
    } else if (IsPlumbing(tuple.instruction->opcode()) &&
               !tuple.instruction->is(Opcode::kTuple)) {
      node.role = Role::kJunction;
    } else {
      node.role = source == operand ? Role::kWrapper : Role::kPassage;
      node.carried = index < tuple.inputs.size() ? tuple.inputs[index] : source;
    }
  }

  NodeId Add(FlatNode node) {
    const NodeId id = graph_.size();
    node.is_setup = IsSetup(node);
    // What folds to a constant is owed no more than a constant is.
    folds_.push_back(node.role == Role::kConstant ||
                     (node.is_setup && !node.inputs.empty() &&
                      absl::c_all_of(node.inputs, [&](NodeId input) {
                        return static_cast<bool>(folds_[input]);
                      })));
    node.owed = node.is_work() && !folds_.back()
                    ? Overlay(graph_.scopes[node.scope].owed, node.own)
                    : node.own;
    node.twin =
        node.role == Role::kWrapper || !node.is_live ||
                !IsRepeatable(node.instruction)
            ? id
            : first_with_value_.try_emplace(ValueKey(node), id).first->second;
    // A loop's result is that of its body, which is its last callee.
    const bool is_entered_loop =
        node.instruction->is(Opcode::kWhile) && node.inputs.size() == 3;
    const NodeId earlier = is_entered_loop ? node.inputs.back() : node.carried;
    tuple_of_.push_back(earlier == kNoNode ? id : tuple_of_[earlier]);
    graph_.nodes.push_back(std::move(node));
    return id;
  }

  bool IsSetup(const FlatNode& node) const {
    if (node.role == Role::kHeavy || node.role == Role::kJunction ||
        node.instruction->is(Opcode::kParameter) ||
        node.instruction->has_own_side_effect())
      return false;
    return absl::c_all_of(node.inputs,
                          [&](NodeId input) { return graph_[input].is_setup; });
  }

  uint64_t ValueKey(const FlatNode& node) const {
    // What a loop or a branch gets is not known, and differs between sites.
    if (node.instruction->is(Opcode::kParameter))
      return absl::HashOf(node.operation, node.scope);
    uint64_t key = node.operation;
    // Callees are compared only by the kinds of their results.
    for (const NodeId input : node.inputs) {
      const FlatNode& value = graph_[input];
      key = graph_.scopes[value.scope].caller == node.instruction
                ? absl::HashOf(key, value.kind)
                : absl::HashOf(key, value.twin);
    }
    return key;
  }

  NodeId ValueOf(const Instruction* instruction) const {
    return value_of_[instruction->id()];
  }

  AttributeSet Shared(AttributeSet set) {
    if (set.empty()) return set;
    const auto [entry, is_new] = shared_.try_emplace(set);
    if (is_new) {
      entry->second = Subset(set, [&](std::string_view key) {
        return !IsCompilersOwnKey(key) || keys_.Selects(key);
      });
    }
    return entry->second;
  }

  AttributeSet WithoutPinned(AttributeSet set) {
    return Subset(set, [&](std::string_view key) {
      return policies_.Of(key) != Policy::kPin;
    });
  }

  template <typename Keeps>
  AttributeSet Subset(AttributeSet set, Keeps keeps) {
    std::vector<AttributeSet::Entry> entries;
    for (const Attribute& attribute : set) {
      if (keeps(attribute.key.view()))
        entries.emplace_back(attribute.key.view(), attribute.value.view());
    }
    return AttributeSet::Get(context_, entries);
  }

  AttributeSet Overlay(AttributeSet outer, AttributeSet inner) {
    return outer.empty() ? inner : outer.OverlaidWith(context_, inner);
  }

  const Module& module_;
  const AttributePolicies& policies_;
  const KeyFilter& keys_;
  Context& context_;
  const std::vector<bool> live_;
  // By instruction id: the node with its value, at the call site being read.
  std::vector<NodeId> value_of_;
  // By node: the one that made its elements, if it is a tuple.
  std::vector<NodeId> tuple_of_;
  std::vector<bool> folds_;  // By node: whether it is made of constants alone.
  std::vector<bool> entered_;
  size_t repeat_budget_;
  absl::flat_hash_map<AttributeSet, AttributeSet> shared_;
  absl::flat_hash_map<uint64_t, NodeId> first_with_value_;
  std::vector<Frame> stack_;
  FlatGraph graph_;
};

}  // namespace

FlatGraph Flatten(const Module& module, const AttributePolicies& policies,
                  const KeyFilter& keys, Context& context) {
  return Flattener(module, policies, keys, context).Run();
}

}  // namespace hlopipe::internal
