// Collectives, where the one device talks only to itself.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/module.h"
#include "hlo/ir/replica_groups.h"

namespace hlopipe::eval_internal {
namespace {

bool IsForSeveralDevices(const ModuleConfig& config) {
  return config.is_spmd() || config.replica_count > 1;
}

bool InvolvesOtherDevices(const Operation& op) {
  if (op.Get(field::kReplicaGroups).highest_device() > 0) return true;
  if (absl::c_any_of(op.Get(field::kSourceTargetPairs),
                     [](int64_t device) { return device != 0; }))
    return true;
  return !op.operands.empty() &&
         IsForSeveralDevices(op.operands[0]->parent()->module().config());
}

// What the device gets, of `shape`: its own operands, or zeros if nothing is
// sent.
absl::StatusOr<Literal> Received(const Operation& op, Shape shape,
                                 bool is_sent = true) {
  const bool one_each = shape.is_tuple() && !op[0].is_tuple();
  Values parts;
  // The root that the last operand names can only be the device itself.
  const size_t roots = op.Get(field::kHasDynamicRoot) ? 1 : 0;
  for (const Literal& value : op.values.first(op.values.size() - roots)) {
    const Shape part = one_each ? shape.element(parts.size()) : shape;
    if (!part.is_dynamic() && part.dims() != value.dims())
      return Unimplemented(op.opcode, " to ", part, " needs several devices");
    parts.push_back(is_sent ? value : Zeros(part));
  }
  return one_each ? Literal::Tuple({parts.begin(), parts.end()}) : parts[0];
}

absl::StatusOr<Literal> Permute(const Operation& op, Shape shape) {
  if (op.properties.Has(Field::kPermuteSliceSizes))
    return Unimplemented(op.opcode, " of slices is not supported");
  return Received(op, shape, op.properties.Has(Field::kSourceTargetPairs));
}

// The operands are the input, the output, and for each run of rows where it
// starts in the input, its size, and where it starts in the output.
absl::StatusOr<Literal> RaggedAllToAll(const Operation& op) {
  if (op[0].rank() == 0 || op[0].dims().subspan(1) != op[1].dims().subspan(1))
    return Unimplemented("the rows of its input and its output differ");
  const double elements = 1.0 * op[0].element_count() + op[1].element_count();
  HLOPIPE_RETURN_IF_ERROR(
      op.runtime.budget().Charge({(elements + 1) * op[2].element_count(),
                                  elements * ByteWidth(op[1].type())}));
  const Literal input = Convert(op[0], op[1].type()).Dense();
  Literal output = NewCopy(op[1]);
  const int64_t row = CheckedElementCount(input.dims().subspan(1));
  for (int64_t i = 0; i < op[2].element_count(); ++i) {
    const int64_t from = ClampedIndex(op[2], i, 0, input.dims()[0]);
    const int64_t to = ClampedIndex(op[4], i, 0, output.dims()[0]);
    const int64_t rows = ClampedIndex(
        op[3], i, 0, std::min(input.dims()[0] - from, output.dims()[0] - to));
    CopyRow({rows * row, to * row, 1, from * row, 1}, output, input);
  }
  return output;
}

// The state of a `-start`: what is sent, what is received, and scratch.
absl::StatusOr<Literal> Started(const Operation& op,
                                const absl::StatusOr<Literal>& received) {
  HLOPIPE_RETURN_IF_ERROR(received.status());
  HLOPIPE_ASSIGN_OR_RETURN(const Literal sent,
                           Received(op, op.shape.element(0)));
  return TupleStartingWith({sent, *received}, op.shape);
}

}  // namespace

absl::StatusOr<Literal> EvaluateCollective(const Operation& op) {
  if (InvolvesOtherDevices(op))
    return Unimplemented(op.opcode, " needs several devices");
  switch (op.opcode) {
    case Opcode::kPartitionId:
    case Opcode::kReplicaId:
      return Zeros(op.shape);
    case Opcode::kAllGatherDone:
    case Opcode::kCollectivePermuteDone:
      return op[0].elements()[1];
    case Opcode::kAllGatherStart:
      return Started(op, Received(op, op.shape.element(1)));
    case Opcode::kCollectivePermute:
      return Permute(op, op.shape);
    case Opcode::kCollectivePermuteStart:
      return Started(op, Permute(op, op.shape.element(1)));
    case Opcode::kRaggedAllToAll:
      return RaggedAllToAll(op);
    default:
      return Received(op, op.shape);
  }
}

}  // namespace hlopipe::eval_internal
