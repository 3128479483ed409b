#include "passes/compare/flat_graph.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/derive.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"

namespace hlopipe::internal {
namespace {

// Whether it only wraps its callee, which gets its operands as parameters.
bool IsWrapper(const Instruction* instruction) {
  return instruction->is(Opcode::kCall) || instruction->is(Opcode::kFusion);
}

bool IsScope(const Instruction* instruction) {
  return IsWrapper(instruction) || IsControlFlow(instruction->opcode());
}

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

uint64_t OriginOf(const Instruction* instruction) {
  const OpMetadata metadata = instruction->metadata().fields();
  if (metadata.op_name.empty()) return 0;
  return absl::HashOf(metadata.op_name, metadata.source_line,
                      metadata.stack_frame_id);
}

class Flattener {
 public:
  Flattener(const Module& module, const AttributePolicies& policies,
            Context& context)
      : module_(module),
        policies_(policies),
        context_(context),
        live_(LiveInstructions(module)),
        node_of_(module.instruction_id_limit(), kNoNode),
        entered_(module.computation_id_limit()),
        repeat_budget_(4 * module.instruction_count() + 100'000) {}

  FlatGraph Run() && {
    nodes_.reserve(module_.instruction_count());
    stack_.push_back({.at = module_.entry()->first()});
    while (!stack_.empty()) Step();
    const NodeId result = ValueOf(module_.entry()->root());
    return {std::move(nodes_), result};
  }

 private:
  // A computation at one call site, and how far it has been read.
  struct Frame {
    const Instruction* at = nullptr;
    const Instruction* caller = nullptr;
    uint64_t path = 0;
    AttributeSet owed;
    AttributeSet visible;
    bool is_live = true;
    // Of the callees of `at`.
    size_t next_callee = 0;
    absl::InlinedVector<NodeId, 2> results;
  };

  void Step() {
    Frame& frame = stack_.back();
    if (frame.at == nullptr) {
      stack_.pop_back();
      if (stack_.empty()) return;
      Frame& outer = stack_.back();
      outer.results.push_back(
          ValueOf(outer.at->callee(outer.next_callee - 1)->root()));
    } else if (frame.next_callee < frame.at->callees().size()) {
      Enter(frame, frame.at->callee(frame.next_callee++));
    } else {
      AddNode(frame);
      frame.at = frame.at->next();
      frame.next_callee = 0;
      frame.results.clear();
    }
  }

  void Enter(const Frame& outer, const Computation* callee) {
    if (entered_[callee->id()]) {
      if (callee->size() > repeat_budget_) return;
      repeat_budget_ -= callee->size();
    }
    entered_[callee->id()] = true;
    const Instruction* caller = outer.at;
    const AttributeSet own = Shared(HintsForCallees(context_, caller));
    Frame frame = {
        .at = callee->first(),
        .caller = caller,
        .path = absl::HashOf(outer.path, caller->name(), outer.next_callee),
        .visible = Overlay(outer.visible, own),
        .is_live = outer.is_live && live_[caller->id()]};
    if (IsScope(caller)) frame.owed = Overlay(outer.owed, WithoutPinned(own));
    stack_.push_back(std::move(frame));
  }

  void AddNode(const Frame& frame) {
    const Instruction* instruction = frame.at;
    const NodeId id = static_cast<NodeId>(nodes_.size());
    FlatNode node = {.instruction = instruction, .path = frame.path};
    for (const Instruction* operand : instruction->operands())
      node.inputs.push_back(ValueOf(operand));
    node.inputs.insert(node.inputs.end(), frame.results.begin(),
                       frame.results.end());
    const NodeId forwarded = Forwarded(frame, node);
    node.value = forwarded == kNoNode ? id : forwarded;
    node.origin = OriginOf(instruction);
    node.extent = absl::HashOf(instruction->shape().dims(),
                               instruction->shape().is_tuple());
    // Backends turn reshapes into bitcasts.
    const Opcode opcode = instruction->is(Opcode::kBitcast)
                              ? Opcode::kReshape
                              : instruction->opcode();
    node.operation = absl::HashOf(opcode, instruction->type(), node.extent,
                                  Import(context_, instruction->properties()));
    node.is_live = frame.is_live && live_[instruction->id()];
    node.is_work = node.value == id && !IsPlumbing(instruction->opcode()) &&
                   !IsConstantValue(node);
    node.own = Shared(instruction->attributes());
    node.owed = node.is_work ? Overlay(frame.owed, node.own) : node.own;
    node.visible = Overlay(frame.visible, node.own);
    node_of_[instruction->id()] = id;
    nodes_.push_back(std::move(node));
  }

  NodeId Forwarded(const Frame& frame, const FlatNode& node) const {
    const Instruction* instruction = node.instruction;
    if (IsWrapper(instruction) && !frame.results.empty())
      return frame.results.front();
    if (instruction->is(Opcode::kParameter) && frame.caller != nullptr &&
        IsWrapper(frame.caller)) {
      return ValueOf(
          frame.caller->operand(instruction->Get(field::kParameterNumber)));
    }
    if (instruction->is(Opcode::kGetTupleElement)) {
      const FlatNode& tuple = nodes_[node.inputs.front()];
      if (tuple.instruction->is(Opcode::kTuple))
        return tuple.inputs[instruction->Get(field::kTupleIndex)];
    }
    return kNoNode;
  }

  bool IsConstantValue(const FlatNode& node) const {
    const FlatNode& source = node.instruction->is(Opcode::kBroadcast)
                                 ? nodes_[node.inputs.front()]
                                 : node;
    return source.instruction->is(Opcode::kConstant);
  }

  NodeId ValueOf(const Instruction* instruction) const {
    return nodes_[node_of_[instruction->id()]].value;
  }

  AttributeSet Shared(AttributeSet set) {
    if (set.empty()) return set;
    const auto [entry, is_new] = shared_.try_emplace(set);
    if (is_new) {
      std::vector<AttributeSet::Entry> entries;
      for (const Attribute& attribute : set)
        entries.emplace_back(attribute.key.view(), attribute.value.view());
      entry->second = AttributeSet::Get(context_, entries);
    }
    return entry->second;
  }

  AttributeSet Overlay(AttributeSet outer, AttributeSet inner) {
    return outer.empty() ? inner : outer.OverlaidWith(context_, inner);
  }

  AttributeSet WithoutPinned(AttributeSet set) {
    std::vector<AttributeSet::Entry> entries;
    for (const Attribute& attribute : set) {
      if (policies_.Of(attribute.key.view()) != Policy::kPin)
        entries.emplace_back(attribute.key.view(), attribute.value.view());
    }
    return AttributeSet::Get(context_, entries);
  }

  const Module& module_;
  const AttributePolicies& policies_;
  Context& context_;
  const std::vector<bool> live_;
  // By instruction id: its node at the call site being read.
  std::vector<NodeId> node_of_;
  std::vector<bool> entered_;
  size_t repeat_budget_;
  absl::flat_hash_map<AttributeSet, AttributeSet> shared_;
  std::vector<Frame> stack_;
  std::vector<FlatNode> nodes_;
};

}  // namespace

FlatGraph Flatten(const Module& module, const AttributePolicies& policies,
                  Context& context) {
  return Flattener(module, policies, context).Run();
}

}  // namespace hlopipe::internal
