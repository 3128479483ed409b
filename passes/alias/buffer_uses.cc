#include "passes/alias/buffer_uses.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hlo/ir/aliasing.h"
#include "passes/alias/leaves.h"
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

int64_t LeafCount(absl::Span<Instruction* const> values) {
  int64_t count = 0;
  for (const Instruction* value : values) count += value->shape().leaf_count();
  return count;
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

bool PermutesInPlace(const Instruction* instruction) {
  return instruction->properties().Has(Field::kPermuteSliceSizes);
}

// Without those of a fusion's members.
std::vector<BufferUse> OwnUses(const Instruction* instruction) {
  std::vector<BufferUse> uses;
  if (instruction->is(kDynamicUpdateSlice) || instruction->is(kScatter) ||
      instruction->is(kSetDimensionSize)) {
    for (int64_t i = 0; i < instruction->shape().leaf_count(); ++i)
      uses.push_back({static_cast<size_t>(i), 0, i});
  } else if (instruction->is(kAllReduceStart)) {
    for (size_t i = 0; i < instruction->num_operands(); ++i) {
      for (int64_t leaf = 0;
           leaf < instruction->operand(i)->shape().leaf_count(); ++leaf)
        uses.push_back({i, leaf, std::ssize(uses)});
    }
  } else if (instruction->is(kRaggedAllToAll) || PermutesInPlace(instruction)) {
    AddAlias(instruction, {}, instruction->operands(), 1, {}, uses);
  } else if (instruction->properties().Has(Field::kOutputToOperandAliasing)) {
    for (const OperandAlias& alias :
         instruction->Get(field::kOutputToOperandAliasing)->entries) {
      AddAlias(instruction, alias.output_index, instruction->operands(),
               alias.operand, alias.operand_index, uses);
    }
  }
  return uses;
}

// A start yields its operands again, so that they live until it is done.
void AddOperandsInFlight(const Instruction* start,
                         std::vector<BufferUse>& uses) {
  if (start->is(kAllReduceStart) || start->is(kRecv)) return;
  absl::flat_hash_set<std::pair<size_t, int64_t>> overwritten;
  for (const BufferUse& use : uses) overwritten.emplace(use.operand, use.leaf);
  int64_t result =
      start->is(kCopyStart) ? LeavesAt(start->shape(), {1}).first : 0;
  for (size_t i = 0; i < (start->is(kSend) ? 1 : start->num_operands()); ++i) {
    for (int64_t leaf = 0; leaf < start->operand(i)->shape().leaf_count();
         ++leaf, ++result) {
      if (!overwritten.contains({i, leaf}))
        uses.push_back({i, leaf, result, /*overwrites=*/false});
    }
  }
}

// A later step yields what the start has made room for.
std::vector<BufferUse> ResultsInFlight(const Instruction* step) {
  const Shape state = step->operand(0)->shape();
  LeafRange range;
  if (step->is(kAllReduceDone) || step->is(kAsyncUpdate)) {
    range = LeavesAt(state, {});
  } else if (step->is(kCopyDone) || step->is(kRecvDone)) {
    range = LeavesAt(state, {0});
  } else if (!step->is(kSendDone)) {
    range = LeavesAt(state, {1});
  }
  std::vector<BufferUse> uses;
  for (int64_t i = 0; i < range.count; ++i)
    uses.push_back({0, range.first + i, i, /*overwrites=*/false});
  return uses;
}

// A fusion works in place where a member takes a parameter to a result. Those
// are the caller's leaves from `first_result` on.
void AddUsesOfMembers(const Computation* body, int64_t first_result,
                      std::vector<BufferUse>& uses) {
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
      return use.result == first_result + result;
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
      uses.push_back({operand, leaf_of(source), first_result + result});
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

// Most fusions show by their root that they do not.
bool MayEndInUpdate(const Computation* body) {
  return PassesBuffersOn(body->root()) || !OnlyReadsByItself(body->root());
}

bool HidesUsesInMembers(const Computation* body) {
  return body->has_calls() &&
         absl::c_any_of(body->instructions(), [](const Instruction* member) {
           return CallsOnArrays(member->opcode()) && !OnlyReads(member);
         });
}

bool HasUnknownUses(const Instruction* instruction) {
  const Opcode opcode = instruction->opcode();
  if ((StartsAsync(opcode) || ContinuesAsync(opcode)) &&
      instruction->properties().Has(Field::kUnknownFields))
    return true;
  switch (opcode) {
    case kUnknown:
      return true;
    case kCollectivePermuteStart:
      return PermutesInPlace(instruction);
    case kCopy:
      return instruction->shape().is_tuple();
    case kFusion:
      return HidesUsesInMembers(instruction->callee());
    case kAsyncStart: {  // Its operands and its result may be bound later.
      const Computation* body = instruction->callee();
      return HidesUsesInMembers(body) ||
             instruction->shape().element(0).leaf_count() !=
                 LeafCount(body->parameters()) ||
             !Compatible(instruction->shape().element(1),
                         body->root()->shape());
    }
    case kAsyncUpdate:
      return !Compatible(instruction->shape(),
                         instruction->operand(0)->shape());
    default:
      return false;
  }
}

bool KeepsPositions(const Instruction* instruction) {
  return IsElementwise(instruction->opcode()) || instruction->is(kCopy);
}

}  // namespace

std::vector<BufferUse> InPlaceUses(const Instruction* instruction) {
  const Opcode opcode = instruction->opcode();
  if (IsElementwise(opcode) || instruction->num_operands() == 0) return {};
  if ((StartsAsync(opcode) || ContinuesAsync(opcode)) &&
      HasUnknownUses(instruction))
    return {};
  if (ContinuesAsync(opcode)) return ResultsInFlight(instruction);
  std::vector<BufferUse> uses = OwnUses(instruction);
  if (opcode == kFusion && MayEndInUpdate(instruction->callee()))
    AddUsesOfMembers(instruction->callee(), 0, uses);
  if (opcode == kAsyncStart)
    AddUsesOfMembers(instruction->callee(),
                     LeavesAt(instruction->shape(), {1}).first, uses);
  if (StartsAsync(opcode)) AddOperandsInFlight(instruction, uses);
  return uses;
}

std::vector<BufferUse> Donations(const Module& module) {
  std::vector<BufferUse> uses;
  // A signature may be one tuple of thousands of arrays, each with an alias.
  absl::flat_hash_map<Shape, std::vector<int64_t>> first_leaves;
  const auto leaf_at = [&](Shape shape, const ShapeIndex& path) {
    int64_t leaf = 0;
    for (const int64_t index : path) {
      std::vector<int64_t>& firsts =
          first_leaves.try_emplace(shape, 1, 0).first->second;
      while (std::ssize(firsts) <= index)
        firsts.push_back(firsts.back() +
                         shape.element(firsts.size() - 1).leaf_count());
      leaf += firsts[index];
      shape = shape.element(index);
    }
    return leaf;
  };
  const Computation* entry = module.entry();
  for (const InputOutputAlias& alias : module.config().aliases) {
    const auto number = static_cast<size_t>(alias.parameter);
    if (number >= entry->parameters().size()) continue;
    const Shape parameter = entry->parameter(number)->shape();
    const Shape result = entry->root()->shape();
    const Shape from = parameter.At(alias.parameter_index);
    const Shape to = result.At(alias.output_index);
    // An alias is only a permission, and no buffer is in two memories.
    if (!from || !to || SpaceOf(from) != SpaceOf(to)) continue;
    for (int64_t i = 0; i < std::min(from.leaf_count(), to.leaf_count()); ++i)
      uses.push_back({number, leaf_at(parameter, alias.parameter_index) + i,
                      leaf_at(result, alias.output_index) + i});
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

const Instruction* ParameterFor(const Instruction* user, size_t index) {
  if (user->is(kWhile)) return user->callee(1)->parameter(0);
  if (user->is(kConditional))
    return index == 0 ? nullptr : user->callee(index - 1)->parameter(0);
  return user->is(kCall) || user->is(kFusion) ? user->callee()->parameter(index)
                                              : nullptr;
}

int64_t FirstLeafAt(Shape shape, absl::Span<const int64_t> path) {
  return LeavesAt(shape, path).first;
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
