#include "passes/legalize/types/narrow_integers.h"

#include <optional>

#include "passes/legalize/types/formula.h"

namespace hlopipe::types_internal {
namespace {

XlaOp ZeroExtended(XlaOp x, int bits) { return x & LowMask(bits); }

XlaOp SignExtended(XlaOp x, int bits) {
  const XlaOp unused = IntLike(x, BitWidth(x.type()) - bits);
  return ShiftRightArithmetic(ShiftLeft(x, unused), unused);
}

}  // namespace

XlaOp WrapTo(XlaOp x, ElementType type) {
  return IsSigned(type) ? SignExtended(x, BitWidth(type))
                        : ZeroExtended(x, BitWidth(type));
}

// A shift by a negative amount, or by the narrow width or more, leaves nothing
// in the low bits either way.
std::optional<XlaOp> ApplyAtWidthOf(ElementType type, Opcode opcode,
                                    XlaOps operands) {
  if (!IsInteger(type) || !IsElementwise(opcode)) return std::nullopt;
  const int bits = BitWidth(type);
  const XlaOp x = operands.front(), y = operands.back();
  const auto as_unsigned = [&] {
    return IsSigned(type) ? ZeroExtended(x, bits) : x;
  };
  switch (opcode) {
    case Opcode::kClz:
      return Clz(as_unsigned()) - (BitWidth(x.type()) - bits);
    case Opcode::kMulhi:
      return (x * y) >> bits;
    case Opcode::kPopulationCount:
      return PopulationCount(as_unsigned());
    case Opcode::kShiftRightArithmetic:
      return ShiftRightArithmetic(IsSigned(type) ? x : SignExtended(x, bits),
                                  y);
    case Opcode::kShiftRightLogical:
      return ShiftRightLogical(as_unsigned(), y);
    default:
      return std::nullopt;
  }
}

}  // namespace hlopipe::types_internal
