#include "compiler/tf2xla/kernels/traced_index.h"

#include <cstdint>
#include <optional>

#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::kernels {
namespace {

// Keeps the work for one index constant, however long a chain computes it.
constexpr int kMaxSteps = 16;

XlaOp OperandOf(XlaOp op, int i) {
  return {op.builder(), op.instruction()->operand(i)};
}

bool StepIntoConcatenation(TracedIndex& index) {
  if (index.source.rank() != 1) return false;
  for (int i = 0;; ++i) {
    const XlaOp part = OperandOf(index.source, i);
    if (index.element < part.dim(0)) {
      index.source = part;
      return true;
    }
    index.element -= part.dim(0);
  }
}

// If operand `i` is constant, moves it into the offset and follows the other.
bool StepPastTerm(const KernelContext& ctx, int i, int64_t sign,
                  TracedIndex& index) {
  const std::optional<Literal> term =
      ctx.TryConstant(OperandOf(index.source, i));
  if (!term) return false;
  const int64_t value = term->GetInt(index.element);
  if (value < -kMaxElementCount || value > kMaxElementCount) return false;
  index.offset += sign * value;
  index.source = OperandOf(index.source, 1 - i);
  return true;
}

// Says the same of an operand of the source, if it can.
bool Step(const KernelContext& ctx, TracedIndex& index) {
  switch (index.source.instruction()->opcode()) {
    case Opcode::kConvert: {
      const ElementType from = OperandOf(index.source, 0).type();
      if (!IsSigned(from) || !ConvertsExactly(from, index.source.type()))
        return false;
      [[fallthrough]];
    }
    case Opcode::kReshape:
      index.source = OperandOf(index.source, 0);
      return true;
    case Opcode::kConcatenate:
      return StepIntoConcatenation(index);
    case Opcode::kAdd:
      return StepPastTerm(ctx, 1, 1, index) || StepPastTerm(ctx, 0, 1, index);
    case Opcode::kSubtract:
      return StepPastTerm(ctx, 1, -1, index);
    default:
      return false;
  }
}

}  // namespace

TracedIndex TraceIndex(const KernelContext& ctx, XlaOp indices,
                       int64_t element) {
  TracedIndex index{indices, element};
  for (int step = 0; step < kMaxSteps; ++step) {
    if (const std::optional<Literal> known = ctx.TryConstant(index.source)) {
      // The sum wraps, as the graph's own does.
      const uint64_t sum =
          static_cast<uint64_t>(known->GetInt(index.element)) + index.offset;
      return {.offset = Literal::FromInt(indices.type(), sum).GetInt()};
    }
    if (!Step(ctx, index)) break;
  }
  return index;
}

}  // namespace hlopipe::kernels
