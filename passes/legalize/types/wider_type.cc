// For an opcode that a target has only for some of its types.

#include <cstddef>
#include <iterator>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "hlo/ops/reduction.h"
#include "hlo/verify/shape_inference.h"
#include "passes/core/rewriter.h"
#include "passes/core/target.h"
#include "passes/legalize/types/formula.h"
#include "passes/legalize/types/narrow_floats.h"
#include "passes/legalize/types/narrow_integers.h"
#include "passes/legalize/types/types.h"

namespace hlopipe {
namespace types_internal {
namespace {

using enum Opcode;
using Type = ElementType;

// Whether converting its operands and its result leaves its value as it is.
bool MayWiden(const Instruction* root) {
  const Opcode opcode = root->opcode();
  if (opcode == kNot) return root->type() != Type::kPred;
  return !IsConversion(opcode) && !CallsOnArrays(opcode) &&
         !IsBarrier(opcode) && !root->has_own_side_effect() &&
         opcode != kBitcast && opcode != kConstant && opcode != kCustomCall &&
         opcode != kRngBitGenerator;
}

class Widening {
 public:
  Widening(Instruction* root, Rewriter& rewriter, const Target& target)
      : root_(root), rewriter_(rewriter), target_(target) {}

  // Null if the target has no such form.
  Instruction* Emit() {
    const auto has_type = [&](const Instruction* value) {
      return static_cast<bool>(WideShape(value->shape()));
    };
    if (!has_type(root_) || !absl::c_all_of(root_->operands(), has_type))
      return nullptr;
    std::vector<Instruction*> operands;
    for (Instruction* operand : root_->operands())
      operands.push_back(ConvertTo(
          operand, WideShape(operand->shape(), IsProduct(root_->opcode()))));
    Instruction* wide = Compute(operands);
    return wide != nullptr ? ConvertTo(wide, root_->shape()) : nullptr;
  }

 private:
  std::optional<ElementType> WideType(ElementType type,
                                      bool is_factor = false) const {
    const Opcode opcode = root_->opcode();
    if (!IsArrayType(type) || target_.Has(opcode, type)) return type;
    const bool is_rounded = IsFloat(type) && !is_factor && !IsMovement(opcode);
    // Rounding twice does no harm with this many bits.
    const int least_mantissa =
        is_rounded ? 2 * Info(type).mantissa_bits + 3 : 0;
    for (const ElementType wide :
         {Type::kS8, Type::kU8, Type::kS16, Type::kU16, Type::kS32, Type::kU32,
          Type::kS64, Type::kU64, Type::kBF16, Type::kF16, Type::kF32,
          Type::kF64, Type::kC128}) {
      const bool is_kin = type == Type::kPred
                              ? IsInteger(wide)
                              : Info(wide).type_class == Info(type).type_class;
      if (is_kin && (type == Type::kPred || ConvertsExactly(type, wide)) &&
          Info(wide).mantissa_bits >= least_mantissa &&
          target_.Has(opcode, wide))
        return wide;
    }
    return std::nullopt;
  }

  // Null if a type has no wider one.
  Shape WideShape(Shape shape, bool is_factor = false) const {
    if (!shape.is_tuple()) {
      const std::optional<ElementType> type = WideType(shape.type(), is_factor);
      return type ? shape.WithElementType(*type) : Shape();
    }
    std::vector<Shape> elements;
    for (const Shape element : shape.elements()) {
      if (!elements.emplace_back(WideShape(element))) return {};
    }
    return Shape::Tuple(shape.context(), elements);
  }

  Instruction* ConvertTo(Instruction* value, Shape shape) {
    if (Compatible(value->shape(), shape)) return value;
    if (!shape.is_tuple()) return rewriter_.Convert(value, shape.type());
    std::vector<Instruction*> elements;
    for (const Shape element : shape.elements()) {
      const size_t i = elements.size();
      elements.push_back(ConvertTo(value->is(kTuple)
                                       ? value->operand(i)
                                       : rewriter_.GetTupleElement(value, i),
                                   element));
    }
    return rewriter_.Tuple(elements);
  }

  // Null if it cannot have these operands.
  Instruction* Compute(Instructions operands) {
    const ElementType type = root_->type();
    if (IsElementwise(root_->opcode()) && WideType(type) != type) {
      Formula formula(rewriter_);
      std::vector<XlaOp> values;
      for (Instruction* operand : operands)
        values.push_back(formula.ValueOf(operand));
      if (const auto result = ApplyAtWidthOf(type, root_->opcode(), values))
        return result->instruction();
      if (root_->is(kReducePrecision) && BitWidth(type) < 32) {
        return ReducePrecisionOf(ConvertElementType(values[0], Type::kF32),
                                 type, root_->Get(field::kExponentBits),
                                 root_->Get(field::kMantissaBits))
            .instruction();
      }
    }
    std::vector<Computation*> callees;
    for (const Computation* callee : root_->callees())
      callees.push_back(WideCallee(callee));
    const InstructionSpec spec = {root_->opcode(),
                                  WideShape(root_->shape()).WithDefaultLayout(),
                                  operands, root_->properties(), callees};
    // The opcode may dictate a type, as a compare does its pred.
    const absl::StatusOr<Shape> inferred =
        InferShape(rewriter_.context(), spec);
    if (!inferred.ok() || WideShape(*inferred) != *inferred) return nullptr;
    return rewriter_.Emit(spec);
  }

  // Whether only the total of its reducer need be converted back.
  bool ReducesWide(const Computation* callee) const {
    const std::optional<Opcode> opcode = ReducerOpcode(callee);
    if (!opcode || !Accumulates(root_->opcode())) return false;
    const ElementType type = callee->root()->type();
    if (IsInteger(type)) return true;
    return opcode == kMaximum || opcode == kMinimum ||
           (opcode == kAdd && IsFloat(type) && !rewriter_.strict_numerics() &&
            (root_->is(kReduce) || IsCollective(root_->opcode())));
  }

  Computation* WideCallee(const Computation* callee) {
    // A type that is only the callee's, such as a comparator's pred, stays.
    const auto wide = [&](const Instruction* value) {
      const Shape shape = WideShape(value->shape());
      return shape ? shape : value->shape();
    };
    std::vector<Shape> shapes;
    for (const Instruction* parameter : callee->parameters())
      shapes.push_back(wide(parameter));
    const bool compares = root_->is(kSort) || (root_->is(kSelectAndScatter) &&
                                               callee == root_->callee(0));
    const auto body = [&](Instructions parameters) {
      if (ReducesWide(callee)) {
        InstructionSpec spec = callee->root()->spec();
        spec.operands = parameters;
        return rewriter_.CopyAs(callee->root(), spec);
      }
      std::vector<Instruction*> arguments;
      for (size_t i = 0; i < parameters.size(); ++i)
        arguments.push_back(
            ConvertTo(parameters[i], callee->parameter(i)->shape()));
      Instruction* result = rewriter_.CopyBody(callee, arguments);
      return compares ? result : ConvertTo(result, wide(callee->root()));
    };
    return rewriter_.NewComputation(callee->name(), shapes, body, callee);
  }

  Instruction* const root_;
  Rewriter& rewriter_;
  const Target& target_;
};

}  // namespace
}  // namespace types_internal

bool ComputeInWiderType(Instruction* root, Rewriter& rewriter,
                        const Target& target) {
  const std::optional<Illegality> fault = target.WhyIllegal(root);
  if (!fault || fault->kind != Illegality::Kind::kOpcodeForType ||
      !types_internal::MayWiden(root))
    return false;
  Instruction* result = types_internal::Widening(root, rewriter, target).Emit();
  return result != nullptr && rewriter.ReplaceUnguarded(result);
}

}  // namespace hlopipe
