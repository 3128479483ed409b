#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/constants.h"
#include "passes/cleanup/cleanup.h"
#include "passes/core/guards.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// A literal of up to this many elements may be made out of smaller ones.
constexpr int64_t kSmallLiteral = 256;
// Scalar operations allowed for each element of the constants that are read.
constexpr int64_t kWorkPerElement = 64;
// Temporaries, as a multiple of the largest result that is allowed.
constexpr int64_t kScratchFactor = 16;

bool IsFoldable(Opcode opcode) {
  switch (opcode) {
    // These are already the short form of their value.
    case Opcode::kBroadcast:
    case Opcode::kConstant:
    case Opcode::kIota:
    case Opcode::kParameter:
    case Opcode::kTuple:
    // What these give is the backend's to decide.
    case Opcode::kBitcast:
    case Opcode::kCustomCall:
    case Opcode::kRngBitGenerator:
      return false;
    default:
      // Other passes take callers apart, and so keep their members' attributes.
      return !CallsOnArrays(opcode) && !IsBarrier(opcode) &&
             !IsCollective(opcode) &&
             !HasTrait(opcode, OpcodeInfo::kSideEffect);
  }
}

bool IsKnown(const Instruction* value) {
  return value->is(Opcode::kIota) ||
         BeforeBroadcast(value)->literal() != nullptr;
}

struct Size {
  void Add(const Literal& literal) {
    elements += literal.is_splat() ? 1 : literal.element_count();
    bytes += literal.bytes().size();
    for (const Literal& element : literal.elements()) Add(element);
  }

  int64_t elements = 0;
  int64_t bytes = 0;
};

absl::StatusOr<Literal> ValueOf(const Instruction* known,
                                const EvaluationOptions& limits) {
  if (known->is(Opcode::kConstant)) return *known->literal();
  if (known->is(Opcode::kIota)) return EvaluateInstruction(known, {}, limits);
  return EvaluateInstruction(known, {*known->operand(0)->literal()}, limits);
}

bool HoldsOnlyArrays(Shape shape) {
  return shape.is_tuple() ? absl::c_all_of(shape.elements(), HoldsOnlyArrays)
                          : shape.is_array();
}

Instruction* EmitValue(const Literal& value, Rewriter& rewriter) {
  if (value.is_tuple()) {
    std::vector<Instruction*> elements;
    for (const Literal& element : value.elements())
      elements.push_back(EmitValue(element, rewriter));
    return rewriter.Tuple(elements);
  }
  return value.is_splat() && value.element_count() > 1
             ? rewriter.Splat(value.At(0), value.dims())
             : rewriter.Constant(value);
}

// op(constants, their broadcasts, iotas) => constant, or a broadcast of one
constexpr RuleDefinition kFold = {
    .name = "fold",
    .roots_where = IsFoldable,
    .needs_operand = {Opcode::kConstant, Opcode::kBroadcast, Opcode::kIota},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (root->num_operands() == 0 ||
          !absl::c_all_of(root->operands(), IsKnown))
        return false;
      if (!HoldsOnlyArrays(root->shape()) ||
          !rewriter.call_graph().IsPredictable(root) ||
          ReadsPlacedConstant(root) ||
          root->properties().Has(Field::kBackendConfig))
        return false;
      // After layout assignment a copy is there for its buffer. Before that, a
      // copy may move a value to another memory.
      if (root->is(Opcode::kCopy) &&
          (rewriter.layouts_fixed() ||
           root->shape().layout().details !=
               root->operand(0)->shape().layout().details))
        return false;

      Size read;
      for (const Instruction* operand : root->operands()) {
        if (const Literal* literal = BeforeBroadcast(operand)->literal())
          read.Add(*literal);
      }
      const int64_t max_elements = std::max(read.elements, kSmallLiteral);
      const EvaluationOptions limits = {
          .max_work = kWorkPerElement * max_elements,
          .max_bytes =
              kScratchFactor *
              std::max<int64_t>(read.bytes, kSmallLiteral * sizeof(double))};
      const auto is_splat = [](const Instruction* known) {
        return !known->is(Opcode::kIota) &&
               BeforeBroadcast(known)->literal()->is_splat();
      };
      if (root->shape().element_count() > max_elements &&
          !absl::c_all_of(root->operands(), is_splat))
        return false;

      std::vector<Literal> operands;
      for (const Instruction* operand : root->operands()) {
        absl::StatusOr<Literal> value = ValueOf(operand, limits);
        if (!value.ok()) return false;
        operands.push_back(*std::move(value));
      }
      const absl::StatusOr<Literal> result =
          EvaluateInstruction(root, operands, limits);
      if (!result.ok()) return false;
      const Literal value = result->Compact();
      Size made;
      made.Add(value);
      if (made.elements > kSmallLiteral && made.bytes > read.bytes)
        return false;
      return rewriter.ReplaceUnguarded(EmitValue(value, rewriter));
    }};

}  // namespace

std::unique_ptr<Pass> MakeConstantFolding() {
  return MakeRulePass("constant_folding", MakeRules<kFold>());
}

}  // namespace hlopipe
