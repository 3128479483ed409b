#include "compiler/api/c/in_place.h"

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"

namespace hlopipe::c_api {
namespace {

constexpr std::string_view kPinKey = "_hlopipe_in_place";

// Whether the instruction itself leaves its operands as they are.
bool OnlyReads(const Instruction* instruction) {
  using enum Opcode;
  if (instruction->has_control_edges() ||
      instruction->properties().Has(Field::kOutputToOperandAliasing))
    return false;
  switch (instruction->opcode()) {
    case kBitcast:
    case kBitcastConvert:
    case kBroadcast:
    case kConcatenate:
    case kConstant:
    case kConvolution:
    case kCopy:
    case kDot:
    case kDynamicSlice:
    case kFft:
    case kFusion:
    case kGather:
    case kGetTupleElement:
    case kIota:
    case kPad:
    case kParameter:
    case kReduce:
    case kReduceWindow:
    case kReshape:
    case kReverse:
    case kSlice:
    case kTranspose:
    case kTuple:
      return true;
    default:
      return IsElementwise(instruction->opcode());
  }
}

// By id: the computations in which something may overwrite an operand.
std::vector<bool> WritingComputations(const Module& module) {
  std::vector<bool> writes(module.computation_id_limit());
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (!OnlyReads(instruction)) writes[computation->id()] = true;
      for (const Computation* callee : instruction->callees()) {
        if (writes[callee->id()]) writes[computation->id()] = true;
      }
    }
  }
  return writes;
}

// Whether results may take the buffers of parameters.
bool DonatesParameters(const Module& module) {
  return absl::c_any_of(module.config().settings, [](const auto& setting) {
    return setting.key == "input_output_alias" || setting.key == "buffer_donor";
  });
}

void SetPinned(Module& module, Instruction* instruction, bool pinned) {
  Annotations annotations = instruction->annotations();
  AttributeSet& attributes = annotations.attributes;
  attributes = pinned ? attributes.With(module.context(), kPinKey, "")
                      : attributes.Without(module.context(), kPinKey);
  module.SetAnnotations(instruction, annotations);
}

bool IsPinned(const Instruction* instruction) {
  return instruction->attributes().Find(kPinKey).has_value();
}

// The tuple of the results, if there is one and they are all arrays.
Instruction* ResultTuple(const Module& module) {
  Instruction* root = module.entry()->root();
  const auto is_array = [](Shape shape) { return shape.is_array(); };
  return root->is(Opcode::kTuple) &&
                 absl::c_all_of(root->shape().elements(), is_array)
             ? root
             : nullptr;
}

// Each reader of a buffer comes before its writer by a chain of dependencies.
// With all of those pinned, the rest reads only what is never overwritten.
void PinEntry(Module& module) {
  const std::vector<bool> writes = WritingComputations(module);
  const auto callee_writes = [&](const Computation* callee) {
    return writes[callee->id()];
  };
  const Instruction* results = ResultTuple(module);
  std::vector<bool> needed(module.instruction_id_limit());
  for (Instruction* instruction = module.entry()->last();
       instruction != nullptr; instruction = instruction->previous()) {
    // The elements of a tuple share their buffers with others.
    const bool is_special =
        !OnlyReads(instruction) ||
        absl::c_any_of(instruction->callees(), callee_writes) ||
        (!instruction->shape().is_array() && instruction != results);
    const bool pins_operands = is_special || needed[instruction->id()];
    if (pins_operands || IsPlumbing(instruction->opcode()))
      SetPinned(module, instruction, true);
    if (!pins_operands) continue;
    for (const Instruction* operand : instruction->operands())
      needed[operand->id()] = true;
  }
}

// Passes leave the bodies of fusions alone anyway, unless they dissolve them.
void PinCallees(Module& module) {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* caller : computation->instructions()) {
      if (caller->is(Opcode::kFusion)) continue;
      for (const Computation* callee : caller->callees()) {
        if (IsPinned(callee->root())) continue;
        for (Instruction* instruction : callee->instructions())
          SetPinned(module, instruction, true);
      }
    }
  }
}

// The instructions whose buffers the results are.
std::vector<const Instruction*> ResultBuffers(const Module& module) {
  const Instruction* tuple = ResultTuple(module);
  std::vector<const Instruction*> buffers = {module.entry()->root()};
  if (tuple != nullptr)
    buffers.assign(tuple->operands().begin(), tuple->operands().end());
  for (const Instruction*& buffer : buffers) {
    while (buffer->is(Opcode::kBitcast)) buffer = buffer->operand(0);
  }
  return buffers;
}

// Copies each result that a rewrite has made a parameter, a constant, or the
// same as another.
void SeparateResults(Module& module,
                     const std::vector<const Instruction*>& old_buffers) {
  Computation* entry = module.entry();
  Instruction* tuple = ResultTuple(module);
  const std::vector<const Instruction*> buffers = ResultBuffers(module);
  absl::flat_hash_set<const Instruction*> taken(old_buffers.begin(),
                                                old_buffers.end());
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Instruction* buffer = buffers[i];
    if (buffer == old_buffers[i] ||
        (!IsPinned(buffer) && !IsPlumbing(buffer->opcode()) &&
         !buffer->is(Opcode::kConstant) && taken.insert(buffer).second))
      continue;
    Instruction* value = tuple != nullptr ? tuple->operand(i) : entry->root();
    Instruction* copy = module.AddInstruction(
        entry, {Opcode::kCopy, value->shape(), {value}}, {}, tuple);
    if (tuple != nullptr) {
      module.SetOperand(tuple, i, copy);
    } else {
      module.SetRoot(entry, copy);
    }
  }
}

void Unpin(Module& module) {
  for (const Computation* computation : module.computations()) {
    for (Instruction* instruction : computation->instructions())
      SetPinned(module, instruction, false);
  }
}

}  // namespace

absl::Status GuardInPlaceWork(
    Module& module, const RunOptions& options,
    absl::FunctionRef<absl::Status(const RunOptions&)> run) {
  // Then any instruction may overwrite a parameter, or rely on the order alone.
  if (DonatesParameters(module) || module.config().is_scheduled)
    return absl::OkStatus();
  Audit audit;
  RunOptions guarded = options;
  guarded.policies.Set(kPinKey, Policy::kPin);
  if (options.audit != nullptr) guarded.audit = &audit;

  PinEntry(module);
  PinCallees(module);
  const std::vector<const Instruction*> buffers = ResultBuffers(module);
  // No rewrite changes the layouts of a scheduled module.
  module.mutable_config().is_scheduled = true;
  const absl::Status status = run(guarded);
  if (module.entry() == nullptr) return status;  // Lost for want of memory.
  module.mutable_config().is_scheduled = false;
  SeparateResults(module, buffers);
  Unpin(module);

  for (const AuditEvent& event : audit.events()) {
    if (event.key != kPinKey) options.audit->Record(event);
  }
  return status;
}

}  // namespace hlopipe::c_api
