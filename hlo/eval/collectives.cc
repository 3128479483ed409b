#include "hlo/eval/collectives.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/scalar_function.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/module.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ops/ordering_operand.h"

namespace hlopipe::eval_internal {
namespace {

using enum Opcode;
using Members = absl::Span<const Operation>;
// One value of each member of a group.
using Column = std::vector<Literal>;

// --- Operands and results.

bool HoldsOperands(const Operation& op) {
  return op.opcode == kAllGatherStart || op.opcode == kCollectivePermuteStart;
}

bool IsInPlace(const Operation& op) {
  return op.properties.Has(Field::kPermuteSliceSizes);
}

Literal OneOrTuple(absl::Span<const Literal> values) {
  return values.size() == 1 ? values[0]
                            : Literal::Tuple({values.begin(), values.end()});
}

// The value of `op`, from the parts of what it receives.
Literal Finish(const Operation& op, absl::Span<const Literal> parts) {
  if (op.opcode == kAllToAll) return op.Pack(parts);
  if (!HoldsOperands(op)) return OneOrTuple(parts);
  return TupleStartingWith(
      {IsInPlace(op) ? op[0] : OneOrTuple(op.values), OneOrTuple(parts)},
      op.shape);
}

Column Operands(Members members, size_t index) {
  Column column;
  for (const Operation& member : members) column.push_back(member[index]);
  return column;
}

// For making so many arrays of the size of `array`.
absl::Status Charge(const Operation& op, const Literal& array, double count) {
  const double elements = count * array.element_count();
  return op.runtime.budget().Charge(
      {elements + count, elements * ByteWidth(array.type())});
}

Literal Hold(const Operation& op, Literal value) {
  return op.runtime.budget().Hold(std::move(value), /*is_fresh=*/false);
}

// That operand `index` has the size that `count` devices need along the
// dimension of `op`: the result's times `count`, or divided by it.
absl::Status CheckGroupSize(const Operation& op, size_t index, int64_t count) {
  const int64_t dimension = op.dimensions()[0];
  if (dimension < 0 || dimension >= op[index].rank())
    return InvalidArgument("operand ", index, " has no dimension ", dimension);
  Shape result = HoldsOperands(op) ? op.shape.element(1) : op.shape;
  if (result.is_tuple()) result = result.element(index);
  const int64_t size = op[index].dims()[dimension];
  const bool gathers = op.opcode != kReduceScatter && op.opcode != kAllToAll;
  const int64_t made = gathers ? CheckedElementCount({size, count})
                       : op.opcode == kAllToAll ? size
                                                : size / count;
  if ((gathers || size % count == 0) &&
      (result.is_dynamic() ? made >= 0 : result.dim(dimension) == made))
    return absl::OkStatus();
  if (count == 1)
    return Unimplemented(op.opcode, " to ", result, " needs several devices");
  return InvalidArgument("its shapes do not suit a group of ", count,
                         " devices");
}

// --- Whole arrays.

// Part `index` of `count` equal ones.
Literal Part(const Literal& array, int64_t dimension, int64_t index,
             int64_t count) {
  DimVector dims(array.dims().begin(), array.dims().end());
  dims[dimension] /= count;
  View view = {StridesOf(array)};
  view.offset = index * dims[dimension] * view.strides[dimension];
  return Extract(array, dims, view);
}

Literal Concatenate(absl::Span<const Literal> parts, int64_t dimension) {
  if (parts.size() == 1) return parts[0];
  DimVector dims(parts[0].dims().begin(), parts[0].dims().end());
  dims[dimension] *= std::ssize(parts);
  Literal whole = Literal::Uninitialized(parts[0].type(), dims);
  View to = {RowMajorStrides(dims)};
  for (const Literal& part : parts) {
    CopyBox(part.dims(), whole, to, part, {StridesOf(part)});
    to.offset += part.dims()[dimension] * to.strides[dimension];
  }
  return whole;
}

// In the order of the group. Floats are accumulated in the reducer's type.
absl::StatusOr<Literal> Reduce(const Operation& op, const Column& terms) {
  if (terms.size() == 1) return terms[0];
  const Computation* callee = op.callees[0];
  const ElementType given = terms[0].type(), own = callee->root()->type();
  const ElementType type = IsFloat(given) && IsFloat(own) ? own : given;
  HLOPIPE_RETURN_IF_ERROR(Charge(op, terms[0], 2));
  Literal total = NewCopy(Convert(terms[0], type));
  Literal term = total;
  const int64_t count = total.element_count();
  Reducer reducer(callee, {&total, 1}, {&term, 1},
                  1.0 * count * std::ssize(terms), op.runtime);
  // One reducer serves all operands, whatever their types.
  const Instruction* sole = SoleOperation(callee, 0, 1);
  const bool goes_by_opcode =
      type != own && sole != nullptr && IsElementwise(sole->opcode());
  for (size_t i = 1; i < terms.size(); ++i) {
    term = Convert(terms[i], type).Dense();
    if (goes_by_opcode) {
      Literal pair[] = {total, term};
      const Shape shape = total.GetShape(op.shape.context());
      HLOPIPE_ASSIGN_OR_RETURN(
          total, Apply({{sole->opcode(), shape, {}, sole->properties()},
                        absl::MakeSpan(pair),
                        op.runtime}));
    } else {
      reducer.Fold({.count = count, .to_stride = 1, .from_stride = 1});
    }
  }
  HLOPIPE_RETURN_IF_ERROR(reducer.status());
  return Hold(op, Convert(total, given));
}

// --- What each member gets for operand `index`.

absl::StatusOr<Column> AllReduce(Members members, size_t index) {
  HLOPIPE_ASSIGN_OR_RETURN(const Literal total,
                           Reduce(members[0], Operands(members, index)));
  return Column(members.size(), total);
}

absl::StatusOr<Column> AllGather(Members members, size_t index) {
  const Operation& op = members[0];
  HLOPIPE_RETURN_IF_ERROR(CheckGroupSize(op, index, members.size()));
  HLOPIPE_RETURN_IF_ERROR(Charge(op, op[index], members.size()));
  return Column(members.size(), Hold(op, Concatenate(Operands(members, index),
                                                     op.dimensions()[0])));
}

absl::StatusOr<Column> ReduceScatter(Members members, size_t index) {
  const Operation& op = members[0];
  const int64_t count = std::ssize(members);
  HLOPIPE_RETURN_IF_ERROR(CheckGroupSize(op, index, count));
  HLOPIPE_ASSIGN_OR_RETURN(const Literal total,
                           Reduce(op, Operands(members, index)));
  HLOPIPE_RETURN_IF_ERROR(Charge(op, total, 1));
  Column column;
  for (int64_t to = 0; to < count; ++to)
    column.push_back(Hold(op, Part(total, op.dimensions()[0], to, count)));
  return column;
}

absl::StatusOr<Column> AllToAll(Members members, size_t index, size_t arrays) {
  const Operation& op = members[0];
  const int64_t count = std::ssize(members);
  if (op.dimensions().empty()) {
    if (arrays == members.size())
      return Column(members[index].values.begin(),
                    members[index].values.begin() + count);
    if (count == 1)
      return Unimplemented(op.opcode, " of ", arrays,
                           " arrays needs several devices");
    return InvalidArgument("it has ", arrays, " arrays for a group of ", count,
                           " devices");
  }
  HLOPIPE_RETURN_IF_ERROR(CheckGroupSize(op, index, count));
  HLOPIPE_RETURN_IF_ERROR(Charge(op, op[index], count + 1));
  HLOPIPE_RETURN_IF_ERROR(op.runtime.budget().Charge({1.0 * count * count}));
  Column column, parts(count);
  for (int64_t to = 0; to < count; ++to) {
    for (int64_t from = 0; from < count; ++from)
      parts[from] = Part(members[from][index], op.dimensions()[0], to, count);
    column.push_back(Hold(op, Concatenate(parts, op.dimensions()[0])));
  }
  return column;
}

absl::StatusOr<Column> Broadcast(Members members, size_t index) {
  const auto root_of = [&](const Operation& op) {
    return op.Get(field::kHasDynamicRoot) ? op.values.back().GetInt(index) : 0;
  };
  const int64_t root = root_of(members[0]);
  if (root < 0 || root >= std::ssize(members))
    return InvalidArgument("a group of ", members.size(),
                           " devices has no root ", root);
  for (const Operation& member : members) {
    if (root_of(member) != root)
      return InvalidArgument("the devices name both ", root, " and ",
                             root_of(member), " as the root");
  }
  return Column(members.size(), members[root][index]);
}

// The operands are the input, the output, and for each run of rows where it
// starts in the input, its size, and where it starts in the target's output.
// There are equally many runs for each target.
absl::StatusOr<Column> RaggedAllToAll(Members members) {
  const Operation& op = members[0];
  if (op[0].rank() == 0 || op[0].dims().subspan(1) != op[1].dims().subspan(1))
    return Unimplemented("the rows of its input and its output differ");
  const int64_t count = std::ssize(members), runs = op[2].element_count();
  if (runs % count != 0)
    return InvalidArgument("it has ", runs, " offsets for a group of ", count,
                           " devices");
  HLOPIPE_RETURN_IF_ERROR(Charge(op, op[1], count));
  Column outputs;
  for (const Operation& member : members) outputs.push_back(NewCopy(member[1]));
  const int64_t row = CheckedElementCount(op[0].dims().subspan(1));
  const int64_t input_rows = op[0].dims()[0], output_rows = op[1].dims()[0];
  for (const Operation& source : members) {
    HLOPIPE_RETURN_IF_ERROR(Charge(op, source[0], 1));
    const Literal input = Convert(source[0], op[1].type()).Dense();
    for (int64_t i = 0; i < runs; ++i) {
      const int64_t from = ClampedIndex(source[2], i, 0, input_rows);
      const int64_t to = ClampedIndex(source[4], i, 0, output_rows);
      const int64_t rows = ClampedIndex(
          source[3], i, 0, std::min(input_rows - from, output_rows - to));
      HLOPIPE_RETURN_IF_ERROR(op.runtime.budget().Charge({1.0 + rows * row}));
      CopyRow({rows * row, to * row, 1, from * row, 1},
              outputs[i / (runs / count)], input);
    }
  }
  for (Literal& output : outputs) output = Hold(op, std::move(output));
  return outputs;
}

absl::StatusOr<Column> ExchangeOperand(Members members, size_t index,
                                       size_t arrays) {
  if (index >= arrays) return Operands(members, index);  // It only orders.
  switch (members[0].opcode) {
    case kAllGather:
    case kAllGatherStart:
      return AllGather(members, index);
    case kAllToAll:
      return AllToAll(members, index, arrays);
    case kCollectiveBroadcast:
      return Broadcast(members, index);
    case kReduceScatter:
      return ReduceScatter(members, index);
    default:
      return AllReduce(members, index);
  }
}

// --- A collective-permute in place. Its operands are the input, the output,
// and for each a tuple of start indices, or a tuple of several such tuples. If
// input and output are tuples of arrays, the others have an element for each.

absl::Span<const Literal> EachStart(const Literal& starts) {
  const bool has_several =
      !starts.elements().empty() && starts.elements()[0].is_tuple();
  return has_several ? starts.elements() : absl::MakeConstSpan(&starts, 1);
}

// As a dynamic-slice, it is moved as little as it takes to lie inside.
absl::StatusOr<View> Box(const Literal& array, const Literal& starts,
                         size_t turn, Dims sizes) {
  if (turn >= EachStart(starts).size())
    return InvalidArgument("a device is in more pairs than there are slices");
  const absl::Span<const Literal> start = EachStart(starts)[turn].elements();
  if (!IsArrayType(array.type()) || std::ssize(start) != array.rank() ||
      std::ssize(sizes) != array.rank())
    return InvalidArgument(
        "each slice needs a start and a size for each dimension");
  View view = {StridesOf(array)};
  for (int64_t d = 0; d < array.rank(); ++d) {
    if (!IsInteger(start[d].type()) || start[d].rank() != 0)
      return InvalidArgument("the start of a slice must be integer scalars");
    if (sizes[d] < 0 || sizes[d] > array.dims()[d])
      return InvalidArgument("a slice does not fit into dimension ", d);
    view.offset += view.strides[d] *
                   ClampedIndex(start[d], 0, 0, array.dims()[d] - sizes[d]);
  }
  return view;
}

absl::StatusOr<Literal> PermuteSlices(const Operation& op,
                                      absl::Span<const Delivery> deliveries) {
  const bool has_tuples = op[1].is_tuple();
  const size_t count = has_tuples ? op[1].elements().size() : 1;
  for (const Literal& operand : op.values) {
    if (has_tuples && operand.elements().size() != count)
      return InvalidArgument("each operand must have ", count, " elements");
  }
  const auto& sizes = op.Get(field::kPermuteSliceSizes)->lists;
  Column outputs;
  size_t first_slice = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto at = [&](const Literal& operand) -> const Literal& {
      return has_tuples ? operand.elements()[i] : operand;
    };
    const size_t slices = EachStart(at(op[2])).size();
    if (first_slice + slices > sizes.size())
      return InvalidArgument("slice_sizes has too few entries");
    if (!IsArrayType(at(op[1]).type()))
      return InvalidArgument("its output must be arrays");
    HLOPIPE_RETURN_IF_ERROR(Charge(op, at(op[1]), 1 + deliveries.size()));
    Literal output = NewCopy(at(op[1]));
    for (const auto& [sent, turn_of_source, turn_of_target] : deliveries) {
      const Dims dims =
          sizes[first_slice + std::min(turn_of_source, slices - 1)];
      const Literal& input = at(sent[0]);
      HLOPIPE_ASSIGN_OR_RETURN(const View from,
                               Box(input, at(sent[2]), turn_of_source, dims));
      HLOPIPE_ASSIGN_OR_RETURN(const View to,
                               Box(output, at(op[3]), turn_of_target, dims));
      CopyBox(dims, output, to, Convert(input, output.type()), from);
    }
    outputs.push_back(Hold(op, std::move(output)));
    first_slice += slices;
  }
  return has_tuples ? Literal::Tuple(std::move(outputs)) : outputs[0];
}

bool InvolvesOtherDevices(const Operation& op) {
  if (op.Get(field::kReplicaGroups).highest_device() > 0) return true;
  if (absl::c_any_of(op.Get(field::kSourceTargetPairs),
                     [](int64_t device) { return device != 0; }))
    return true;
  if (op.operands.empty()) return false;
  const ModuleConfig& config = op.operands[0]->parent()->module().config();
  return config.is_spmd() || config.replica_count > 1;
}

}  // namespace

absl::StatusOr<std::vector<Literal>> Exchange(Members members) {
  const Operation& op = members[0];
  if (op.opcode == kRaggedAllToAll) return RaggedAllToAll(members);
  const size_t results =
      op.values.size() - (op.Get(field::kHasDynamicRoot) ? 1 : 0);
  const bool is_ordered =
      results > 1 && EndsInOrderingOperand(op.opcode, op[0], op.values.back());
  const size_t arrays = results - (is_ordered ? 1 : 0);
  std::vector<Values> received(members.size());
  for (size_t index = 0; index < results; ++index) {
    HLOPIPE_ASSIGN_OR_RETURN(Column column,
                             ExchangeOperand(members, index, arrays));
    for (size_t i = 0; i < members.size(); ++i)
      received[i].push_back(std::move(column[i]));
  }
  Column values;
  for (size_t i = 0; i < members.size(); ++i)
    values.push_back(Finish(members[i], received[i]));
  return values;
}

absl::StatusOr<Literal> Permute(const Operation& op,
                                absl::Span<const Delivery> deliveries) {
  if (IsInPlace(op)) {
    HLOPIPE_ASSIGN_OR_RETURN(const Literal output,
                             PermuteSlices(op, deliveries));
    return Finish(op, {output});
  }
  if (!deliveries.empty()) return Finish(op, deliveries[0].operands);
  const Shape received = HoldsOperands(op) ? op.shape.element(1) : op.shape;
  return Finish(op,
                {Zeros(received.is_dynamic()
                           ? OneOrTuple(op.values).GetShape(received.context())
                           : received)});
}

absl::StatusOr<Literal> EvaluateCollective(const Operation& op) {
  switch (op.opcode) {
    case kPartitionId:
      return Literal::Scalar(op.runtime.device().partition);
    case kReplicaId:
      return Literal::Scalar(op.runtime.device().replica);
    case kAllReduceDone:
      return op[0];
    case kAllGatherDone:
    case kCollectivePermuteDone:
      return op[0].elements()[1];
    default:
      break;
  }
  if (InvolvesOtherDevices(op))
    return Unimplemented(op.opcode, " needs several devices");
  if (op.opcode != kCollectivePermute && op.opcode != kCollectivePermuteStart) {
    HLOPIPE_ASSIGN_OR_RETURN(Column values, Exchange({&op, 1}));
    return std::move(values[0]);
  }
  std::vector<Delivery> deliveries;
  for (size_t i = 0; i < op.Get(field::kSourceTargetPairs).size() / 2; ++i)
    deliveries.push_back({{op.values.begin(), op.values.end()}, i, i});
  return Permute(op, deliveries);
}

}  // namespace hlopipe::eval_internal
