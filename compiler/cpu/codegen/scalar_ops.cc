#include "compiler/cpu/codegen/scalar_ops.h"

#include <limits>

#include "compiler/cpu/codegen/arithmetic.h"
#include "compiler/cpu/codegen/numbers.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace hlopipe::cpu_internal {
namespace {

namespace complex = mlir::complex;
using enum Opcode;

Value CompareFloats(Builder& b, Direction direction, Value x, Value y) {
  using enum arith::CmpFPredicate;
  constexpr arith::CmpFPredicate kByDirection[] = {OEQ, UNE, OGE,
                                                   OGT, OLE, OLT};
  return b.create<arith::CmpFOp>(kByDirection[static_cast<int>(direction)], x,
                                 y);
}

Value CompareIntegers(Builder& b, Direction direction, bool is_signed, Value x,
                      Value y) {
  using enum arith::CmpIPredicate;
  constexpr arith::CmpIPredicate kByDirection[2][6] = {
      {eq, ne, uge, ugt, ule, ult}, {eq, ne, sge, sgt, sle, slt}};
  return b.create<arith::CmpIOp>(
      kByDirection[is_signed][static_cast<int>(direction)], x, y);
}

// An integer that is ordered as the float is in total order.
Value TotalOrderKey(Builder& b, Value x) {
  const Word bits =
      ToBits(b, x, x.getType().isF32() ? ElementType::kF32 : ElementType::kF64);
  return bits.Unless(bits.IsNegative(), bits ^ (~(bits & 0) >> 1));
}

// The type in which an instruction works, to which its operands are converted:
// floats may differ in precision.
ElementType WorkingType(const Instruction* instruction) {
  ElementType type = instruction->operands().back()->type();
  if (!IsFloat(type)) return type;
  for (const Instruction* operand : instruction->operands()) {
    if (IsFloat(operand->type()) && operand->type() != type)
      type = type == ElementType::kF64 || operand->type() == ElementType::kF64
                 ? ElementType::kF64
                 : ElementType::kF32;
  }
  return type;
}

Value ComplexPart(Builder& b, Opcode opcode, ElementType type, Value x) {
  if (IsComplex(type))
    return opcode == kReal ? b.Make<complex::ReOp>(x)
                           : b.Make<complex::ImOp>(x);
  return opcode == kReal ? x : b.Scalar(Literal::FromInt(type, 0));
}

// Away from zero if `random`, as a fraction, is less than that of the operand.
Value StochasticConvert(Builder& b, const Instruction* instruction,
                        const Values& operands) {
  constexpr ElementType kF64 = ElementType::kF64;
  if (!IsInteger(instruction->type())) return {};
  const ElementType random = instruction->operand(1)->type();
  const Value x =
      Convert(b, operands[0], instruction->operand(0)->type(), kF64);
  const Value whole = b.create<mlir::math::TruncOp>(x);
  const Value fraction =
      b.create<mlir::math::AbsFOp>(b.Make<arith::SubFOp>(x, whole));
  const Value threshold = b.create<arith::MulFOp>(
      fraction, b.Float(x.getType(), std::ldexp(1.0, BitWidth(random))));
  const Value away = b.create<arith::AddFOp>(
      whole, b.Make<mlir::math::CopySignOp>(b.Float(x.getType(), 1), x));
  const Value goes_away =
      Word(b, operands[1]) < Convert(b, threshold, kF64, random);
  return Convert(b, b.Select(goes_away, away, whole), kF64,
                 instruction->type());
}

}  // namespace

arith::FastMathFlags FastMathOf(const Instruction* instruction) {
  using enum arith::FastMathFlags;
  // With any other flag LLVM loses NaNs and infinities, or makes new ones: it
  // cancels (x + y) - y, and its estimate of 1 / sqrt(0) is NaN.
  return instruction->attributes().Find("fast_math") == "true" ? contract | afn
                                                               : none;
}

Value EmitElementwise(Builder& b, const Instruction* instruction,
                      const Values& operands) {
  const Opcode opcode = instruction->opcode();
  const ElementType result = instruction->type(),
                    type = WorkingType(instruction);
  if (opcode == kStochasticConvert)
    return StochasticConvert(b, instruction, operands);
  Values x = operands;
  for (size_t i = opcode == kSelect; i < x.size(); ++i)
    x[i] = Convert(b, x[i], instruction->operand(i)->type(), type);
  const arith::FastMathFlags flags = FastMathOf(instruction);
  const auto finish = [&](Value value, ElementType of) {
    return value ? Convert(b, value, of, result) : value;
  };
  switch (opcode) {
    case kConvert:
      return finish(x[0], type);
    case kSelect:
      return finish(b.Select(Widen(b, x[0], ElementType::kPred), x[1], x[2]),
                    type);
    case kClamp:
      return finish(
          EmitArithmetic(
              b, kMinimum, type,
              {EmitArithmetic(b, kMaximum, type, {x[0], x[1]}, flags), x[2]},
              flags),
          type);
    case kCompare:
      return Narrow(b,
                    EmitComparison(b, instruction->Get(field::kDirection),
                                   instruction->Get(field::kComparisonType) ==
                                       ComparisonType::kTotalOrder,
                                   type, x[0], x[1]),
                    result);
    case kIsFinite: {
      const Value size = b.create<mlir::math::AbsFOp>(Widen(b, x[0], type));
      return Narrow(
          b,
          CompareFloats(
              b, Direction::kLt, size,
              b.Float(size.getType(), std::numeric_limits<double>::infinity())),
          result);
    }
    case kReducePrecision:
      return finish(
          ReducePrecision(
              b, x[0], type,
              std::min<int64_t>(instruction->Get(field::kExponentBits), 64),
              std::min<int64_t>(instruction->Get(field::kMantissaBits), 64)),
          type);
    case kComplex:
      return finish(b.create<complex::CreateOp>(
                        mlir::ComplexType::get(x[0].getType()), x[0], x[1]),
                    ComplexType(type));
    case kReal:
    case kImag:
      return finish(ComplexPart(b, opcode, type, x[0]), ComponentType(type));
    default:
      return finish(EmitArithmetic(b, opcode, type, x, flags),
                    opcode == kAbs ? ComponentType(type) : type);
  }
}

Value EmitArithmetic(Builder& b, Opcode opcode, ElementType type,
                     const Values& operands, arith::FastMathFlags flags) {
  if (IsComplex(type) && (opcode == kMaximum || opcode == kMinimum)) {
    const Direction direction =
        opcode == kMaximum ? Direction::kGt : Direction::kLt;
    const Value x = operands[0], y = operands[1];
    const Word x_is_nan(b,
                        EmitComparison(b, Direction::kNe, false, type, x, x)),
        y_is_number(b, EmitComparison(b, Direction::kEq, false, type, y, y));
    return b.Select(
        x_is_nan |
            (y_is_number & EmitComparison(b, direction, false, type, x, y)),
        x, y);
  }
  if (IsComplex(type))
    return ComplexArithmetic(b, opcode, type, operands, flags);
  const Value x = Widen(b, operands[0], type),
              y = operands.size() > 1 ? Widen(b, operands[1], type) : Value();
  const Value result =
      IsFloat(type)
          ? FloatArithmetic(b, opcode, x, y, flags)
          : IntegerArithmetic(
                b, type == ElementType::kPred && opcode == kAdd ? kOr : opcode,
                IsSigned(type), x, y);
  return result ? Narrow(b, result, type) : result;
}

Value EmitComparison(Builder& b, Direction direction, bool in_total_order,
                     ElementType type, Value lhs, Value rhs) {
  const Value x = Widen(b, lhs, type), y = Widen(b, rhs, type);
  if (IsComplex(type)) {
    // By the real parts first.
    const Value x_real = b.create<complex::ReOp>(x),
                y_real = b.create<complex::ReOp>(y);
    const Value x_imaginary = b.create<complex::ImOp>(x),
                y_imaginary = b.create<complex::ImOp>(y);
    const Value tie = CompareFloats(b, Direction::kEq, x_real, y_real),
                second = CompareFloats(b, direction, x_imaginary, y_imaginary);
    return b.Select(tie, second, CompareFloats(b, direction, x_real, y_real));
  }
  if (!IsFloat(type))
    return CompareIntegers(b, direction, IsSigned(type), x, y);
  if (!in_total_order) return CompareFloats(b, direction, x, y);
  const Value key = TotalOrderKey(b, x);
  return CompareIntegers(b, direction, /*is_signed=*/true, key,
                         TotalOrderKey(b, y));
}

}  // namespace hlopipe::cpu_internal
