#include "passes/alias/buffer_uses.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hlo/ir/aliasing.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

struct LeafRange {
  int64_t first = 0;
  int64_t count = 0;
};

// Empty if there is no such element.
LeafRange LeavesAt(Shape shape, absl::Span<const int64_t> path) {
  int64_t first = 0;
  for (const int64_t index : path) {
    if (!shape.is_tuple() || index < 0 || index >= std::ssize(shape.elements()))
      return {};
    for (int64_t i = 0; i < index; ++i) first += shape.element(i).leaf_count();
    shape = shape.element(index);
  }
  return {first, shape.leaf_count()};
}

// Adds an alias as text spells it, unless it names nothing.
void AddAlias(const Instruction* output, absl::Span<const int64_t> output_path,
              absl::Span<Instruction* const> inputs, int64_t input,
              absl::Span<const int64_t> input_path,
              std::vector<BufferUse>& uses) {
  if (input < 0 || input >= std::ssize(inputs)) return;
  const LeafRange from = LeavesAt(inputs[input]->shape(), input_path),
                  to = LeavesAt(output->shape(), output_path);
  for (int64_t i = 0; i < std::min(from.count, to.count); ++i)
    uses.push_back({static_cast<size_t>(input), from.first + i, to.first + i});
}

// Without those of a fusion's members.
std::vector<BufferUse> OwnUses(const Instruction* instruction) {
  std::vector<BufferUse> uses;
  if (instruction->is(kDynamicUpdateSlice) || instruction->is(kScatter) ||
      instruction->is(kSetDimensionSize)) {
    for (int64_t i = 0; i < instruction->shape().leaf_count(); ++i)
      uses.push_back({static_cast<size_t>(i), 0, i});
  } else if (instruction->properties().Has(Field::kOutputToOperandAliasing)) {
    for (const OperandAlias& alias :
         instruction->Get(field::kOutputToOperandAliasing)->entries) {
      AddAlias(instruction, alias.output_index, instruction->operands(),
               alias.operand, alias.operand_index, uses);
    }
  }
  return uses;
}

// A fusion works in place where a member takes a parameter to a result.
void AddUsesOfMembers(const Computation* body, std::vector<BufferUse>& uses) {
  const Liveness liveness(body);
  const auto definition = [&](int64_t buffer) {
    return liveness.buffers()[buffer].definition;
  };
  const auto leaf_of = [&](int64_t buffer) {
    return buffer - liveness.BuffersOf(definition(buffer))[0];
  };
  const absl::Span<const int64_t> results = liveness.BuffersOf(body->root());
  for (int64_t result = 0; result < std::ssize(results); ++result) {
    const auto is_declared = [&](const BufferUse& use) {
      return use.result == result;
    };
    const Instruction* member = definition(results[result]);
    for (const BufferUse& use : OwnUses(member)) {
      const int64_t source =
          liveness.BuffersOf(member->operand(use.operand))[use.leaf];
      if (use.result != leaf_of(results[result]) ||
          !definition(source)->is(kParameter) ||
          absl::c_any_of(uses, is_declared))
        continue;
      const size_t operand = definition(source)->Get(field::kParameterNumber);
      uses.push_back({operand, leaf_of(source), result});
    }
  }
}

// False of any fusion.
bool OnlyReadsByItself(const Instruction* instruction) {
  constexpr Opcode kOtherReaders[] = {kBitcast,     kBitcastConvert, kConstant,
                                      kFft,         kIota,           kReduce,
                                      kReduceWindow};
  const Opcode opcode = instruction->opcode();
  return IsElementwise(opcode) || IsPlumbing(opcode) || IsProduct(opcode) ||
         (IsMovement(opcode) && opcode != kDynamicUpdateSlice) ||
         absl::c_linear_search(kOtherReaders, opcode);
}

bool HasUnknownUses(const Instruction* instruction) {
  switch (instruction->opcode()) {
    case kRaggedAllToAll:
    case kUnknown:
      return true;
    case kCollectivePermute:  // The form that writes into its second operand.
      return instruction->num_operands() == 4;
    case kCopy:
      return instruction->shape().is_tuple();
    case kFusion:
      return absl::c_any_of(instruction->callee()->instructions(),
                            [](const Instruction* member) {
                              return member->is(kFusion) && !OnlyReads(member);
                            });
    default:
      return StartsAsync(instruction->opcode());
  }
}

bool KeepsPositions(const Instruction* instruction) {
  return IsElementwise(instruction->opcode()) || instruction->is(kCopy);
}

}  // namespace

std::vector<BufferUse> InPlaceUses(const Instruction* instruction) {
  std::vector<BufferUse> uses = OwnUses(instruction);
  if (instruction->is(kFusion) && !OnlyReads(instruction))
    AddUsesOfMembers(instruction->callee(), uses);
  return uses;
}

std::vector<BufferUse> Donations(const Module& module) {
  std::vector<BufferUse> uses;
  for (const InputOutputAlias& alias : module.config().aliases) {
    AddAlias(module.entry()->root(), alias.output_index,
             module.entry()->parameters(), alias.parameter,
             alias.parameter_index, uses);
  }
  return uses;
}

bool OnlyReads(const Instruction* instruction) {
  if (!instruction->is(kFusion)) return OnlyReadsByItself(instruction);
  for (std::vector fusions = {instruction}; !fusions.empty();) {
    const Instruction* fusion = fusions.back();
    fusions.pop_back();
    if (fusion->properties().Has(Field::kOutputToOperandAliasing)) return false;
    for (const Instruction* member : fusion->callee()->instructions()) {
      if (member->is(kFusion)) {
        fusions.push_back(member);
      } else if (!OnlyReadsByItself(member)) {
        return false;
      }
    }
  }
  return true;
}

bool MayShareBuffer(const Instruction* instruction, size_t operand) {
  if (instruction->operand(operand)->shape() != instruction->shape())
    return false;
  if (!instruction->is(kFusion)) return KeepsPositions(instruction);
  if (instruction->Get(field::kFusionKind) != FusionKind::kLoop) return false;
  const Computation* body = instruction->callee();
  absl::flat_hash_set<const Instruction*> tainted = {body->parameter(operand)};
  const auto is_tainted = [&](const Instruction* value) {
    return tainted.contains(value);
  };
  for (const Instruction* member : body->instructions()) {
    if (absl::c_none_of(member->operands(), is_tainted)) continue;
    if (!KeepsPositions(member)) return false;
    tainted.insert(member);
  }
  return true;
}

const Instruction* FindUnknownBufferUse(const Module& module) {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (HasUnknownUses(instruction)) return instruction;
    }
  }
  return nullptr;
}

}  // namespace hlopipe
