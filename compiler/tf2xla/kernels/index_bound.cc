#include "compiler/tf2xla/kernels/index_bound.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::internal {
namespace {

constexpr int64_t kUnbounded = std::numeric_limits<int64_t>::max();

XlaOp OperandOf(XlaOp op, int i) {
  return {op.builder(), op.instruction()->operand(i)};
}

class BoundSearch {
 public:
  explicit BoundSearch(const KernelContext& ctx) : ctx_(ctx) {}

  int64_t Of(XlaOp op) {
    if (--steps_left_ < 0 || op.shape().element_count() > kMaxKnownIndices)
      return kUnbounded;
    if (const std::optional<Literal> known = ctx_.TryConstant(op)) {
      int64_t largest = -1;
      for (const int64_t index : known->ToInts())
        largest = std::max(largest, index);
      return largest;
    }
    if (RearrangesOperand(op.instruction()->opcode())) return OfOperand(op, 0);
    switch (op.instruction()->opcode()) {
      case Opcode::kConcatenate:
      case Opcode::kMaximum:
        return OfOperandsFrom(op, 0);
      case Opcode::kSelect:
        return OfOperandsFrom(op, 1);
      case Opcode::kMinimum: {
        // The second operand is usually the limit, so it gets its steps first.
        const int64_t limit = OfOperand(op, 1);
        return std::min(limit, OfOperand(op, 0));
      }
      case Opcode::kGetTupleElement:
        return OfElement(op);
      default:
        return kUnbounded;
    }
  }

 private:
  int64_t OfOperand(XlaOp op, int i) { return Of(OperandOf(op, i)); }

  int64_t OfOperandsFrom(XlaOp op, int first) {
    int64_t largest = -1;
    for (int i = first; i < op.instruction()->operands().size(); ++i)
      largest = std::max(largest, OfOperand(op, i));
    return largest;
  }

  static int64_t OfElement(XlaOp op) {
    const XlaOp tuple = OperandOf(op, 0);
    const bool is_places = tuple.instruction()->is(Opcode::kTopK) &&
                           op.instruction()->Get(field::kTupleIndex) == 1;
    return is_places ? OperandOf(tuple, 0).dims().back() - 1 : kUnbounded;
  }

  const KernelContext& ctx_;
  // Bounds the work and the recursion, whatever computes the indices.
  int steps_left_ = 64;
};

}  // namespace

std::optional<int64_t> IndexBound(const KernelContext& ctx, XlaOp indices) {
  const int64_t bound = BoundSearch(ctx).Of(indices);
  return bound == kUnbounded ? std::nullopt : std::optional(bound);
}

}  // namespace hlopipe::internal
