// Collectives and transfers, and the halves of their asynchronous forms.

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/ordering_operand.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe::verify_internal {
namespace {

// That operand 0 comes from `start`, or through a tuple or a loop from what may
// be one, and is a tuple of at least so many elements.
absl::Status ExpectStarted(const Operation& op, Opcode start, size_t elements) {
  const Instruction* producer = op.producer(0);
  if ((producer->is(start) || IsPlumbing(producer->opcode())) &&
      op.operand(0).elements().size() >= elements)
    return absl::OkStatus();
  return op.Blame(0, absl::StrCat("must come from ", start));
}

absl::Status ExpectTransfer(const Operation& op, Opcode start) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(op, start, 3));
  const Instruction* producer = op.producer(0);
  if (producer->is(start) &&
      (producer->Get(field::kChannelId) != op.Get(field::kChannelId) ||
       producer->Get(field::kIsHostTransfer) != op.Get(field::kIsHostTransfer)))
    return op.Blame(0, "must have the same channel_id and is_host_transfer");
  return absl::OkStatus();
}

// The data, which is the first element of the declared tuple.
ShapeOr DeclaredData(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectToken(0));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, op.Declared());
  if (!result.is_tuple() || result.elements().empty())
    return InvalidArgument(
        "the result must be a tuple that starts with the data, not ", result);
  return result.element(0);
}

Shape InFlight(const Operation& op, Shape data) {
  return op.Tuple({data, op.Scalar(ElementType::kU32), op.Token()});
}

absl::Status CheckGlobalIds(const Operation& op) {
  if (op.Get(field::kUseGlobalDeviceIds) && op.Get(field::kChannelId) < 0)
    return InvalidArgument("use_global_device_ids needs a channel_id");
  return absl::OkStatus();
}

// How many of the operands are data, all of them arrays.
absl::StatusOr<size_t> CountData(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(1));
  const size_t count =
      op.num_operands() - (HasOrderingOperand(op.spec()) ? 1 : 0);
  HLOPIPE_RETURN_IF_ERROR(op.ExpectArrays(count));
  return count;
}

// That `results` has an array for each operand, which differs from it only in
// one dimension, and there by the same whole factor: larger if `grows`.
absl::Status ExpectResized(const Operation& op, Shape results, bool grows) {
  HLOPIPE_ASSIGN_OR_RETURN(const size_t count, CountData(op));
  HLOPIPE_RETURN_IF_ERROR(CheckGlobalIds(op));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t dimension, op.OneDimension());
  const Shapes arrays =
      op.num_operands() > 1 ? results.elements() : Shapes(&results, 1);
  if (arrays.size() != op.num_operands())
    return InvalidArgument(
        "the result must have one array for each operand, but is ", results);
  if (count < arrays.size() &&
      !Matches(op.operand(count), arrays[count], Types::kAnyPrecision))
    return op.Blame(count,
                    absl::StrCat("only orders the collective, and cannot "
                                 "become ",
                                 arrays[count]));
  int64_t factor = 0;
  for (size_t i = 0; i < count; ++i) {
    HLOPIPE_RETURN_IF_ERROR(op.ExpectRankAtLeast(i, dimension + 1));
    const Shape input = op.operand(i);
    bool fits =
        arrays[i].rank() == input.rank() &&
        TypesMatch(arrays[i].type(), input.type(), Types::kAnyPrecision);
    for (int64_t d = 0; fits && d < input.rank(); ++d) {
      const int64_t part = (grows ? input : arrays[i]).dim(d);
      const int64_t whole = (grows ? arrays[i] : input).dim(d);
      if (d != dimension || part <= 0 || whole <= 0) {
        fits = SizesMatch(part, whole);
        continue;
      }
      if (factor == 0) factor = whole / part;
      fits = whole % part == 0 && whole / part == factor;
    }
    if (!fits)
      return op.Blame(
          i, absl::StrCat("cannot be ", grows ? "gathered" : "scattered",
                          " along dimension ", dimension, " into ", arrays[i]));
  }
  return absl::OkStatus();
}

absl::Status ExpectScalarReducer(const Operation& op) {
  const Shape returned = op.callee_result(0);
  if (!returned.is_scalar())
    return InvalidArgument("computation ", op.callee(0)->name(),
                           " must return a scalar, but returns ", returned);
  return ExpectReducer(op, 0, {returned});
}

absl::Status CheckPairs(const Operation& op) {
  const Dims pairs = op.Get(field::kSourceTargetPairs);
  if (pairs.size() % 2 != 0)
    return InvalidArgument("source_target_pairs must hold pairs");
  std::array<absl::flat_hash_set<int64_t>, 2> seen;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i] < 0)
      return InvalidArgument("source_target_pairs names the negative device ",
                             pairs[i]);
    if (!seen[i % 2].insert(pairs[i]).second)
      return InvalidArgument("source_target_pairs names device ", pairs[i],
                             " twice as a ", i % 2 == 0 ? "source" : "target");
  }
  return absl::OkStatus();
}

// Whether a collective-permute writes slices of operand 0 into operand 1.
bool IsInPlace(const Operation& op) {
  return op.Get(field::kPermuteSliceSizes) != nullptr;
}

}  // namespace

ShapeOr InferDeviceId(const Operation& op) {
  return op.Scalar(ElementType::kU32);
}

ShapeOr InferCollectiveBroadcast(const Operation& op) {
  const size_t roots = op.Get(field::kHasDynamicRoot) ? 1 : 0;
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(1 + roots));
  ShapeVector data = op.operands();
  if (roots > 0) {
    data.pop_back();
    HLOPIPE_RETURN_IF_ERROR(op.ExpectShape(
        data.size(), Shape::Array(op.context(), ElementType::kS32,
                                  {static_cast<int64_t>(data.size())})));
  }
  return op.OneOrTuple(data);
}

ShapeOr InferAllReduce(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(CheckGlobalIds(op));
  HLOPIPE_RETURN_IF_ERROR(ExpectScalarReducer(op));
  HLOPIPE_RETURN_IF_ERROR(CountData(op).status());
  return op.OneOrTuple(op.operands());
}

ShapeOr InferAllReduceDone(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(op, Opcode::kAllReduceStart, 0));
  return op.operand(0);
}

ShapeOr InferAllGather(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, op.Declared());
  HLOPIPE_RETURN_IF_ERROR(ExpectResized(op, result, /*grows=*/true));
  return result;
}

ShapeOr InferAllGatherStart(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape state, op.Declared());
  if (state.elements().size() != 2)
    return InvalidArgument(
        "the result must be a tuple of the operands and what is gathered, not ",
        state);
  HLOPIPE_RETURN_IF_ERROR(ExpectResized(op, state.element(1), /*grows=*/true));
  return op.Tuple({op.OneOrTuple(op.operands()), state.element(1)});
}

ShapeOr InferAllGatherDone(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(op, Opcode::kAllGatherStart, 2));
  return op.operand(0).element(1);
}

ShapeOr InferReduceScatter(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, op.Declared());
  HLOPIPE_RETURN_IF_ERROR(ExpectResized(op, result, /*grows=*/false));
  HLOPIPE_RETURN_IF_ERROR(ExpectScalarReducer(op));
  return result;
}

// Splits one array along a dimension, or exchanges several whole ones.
ShapeOr InferAllToAll(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const size_t count, CountData(op));
  if (op.Get(field::kDimensions).empty()) {
    for (size_t i = 1; i < count; ++i)
      HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(i, 0, Types::kAnyPrecision));
    return op.Tuple(op.operands());
  }
  if (count != 1)
    return InvalidArgument("takes 1 operand if it has dimensions, not ", count);
  HLOPIPE_RETURN_IF_ERROR(op.OneDimension().status());
  return op.OneOrTuple(op.operands());
}

ShapeOr InferRaggedAllToAll(const Operation& op) {
  if (op.operand(1).rank() != op.operand(0).rank() ||
      !TypesMatch(op.operand(1).type(), op.operand(0).type(),
                  Types::kAnyPrecision))
    return op.BlameAgainst(1, "have the element type and rank of", 0);
  for (size_t i = 2; i < op.num_operands(); ++i) {
    if (!IsInteger(op.operand(i).type()))
      return op.Blame(i, "must have integer elements");
    HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(i, 2, Types::kAny));
  }
  return op.operand(1);
}

ShapeOr InferCollectivePermute(const Operation& op) {
  if (IsInPlace(op)) {
    if (op.num_operands() != 4)
      return InvalidArgument("takes 4 operands if it has slice_sizes, not ",
                             op.num_operands());
    return op.operand(1);
  }
  HLOPIPE_RETURN_IF_ERROR(CheckPairs(op));
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(1));
  return op.OneOrTuple(op.operands());
}

// (source, result, context...), where the context is up to the backend.
ShapeOr InferCollectivePermuteStart(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape result, InferCollectivePermute(op));
  ShapeVector state = {IsInPlace(op) ? op.operand(0) : result, result};
  if (op.is_declared()) {
    HLOPIPE_ASSIGN_OR_RETURN(const Shape declared, op.Declared());
    for (size_t i = 2; i < declared.elements().size(); ++i)
      state.push_back(declared.element(i));
  }
  return op.Tuple(state);
}

ShapeOr InferCollectivePermuteDone(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(
      ExpectStarted(op, Opcode::kCollectivePermuteStart, 2));
  return op.operand(0).element(1);
}

ShapeOr InferCopyStart(const Operation& op) {
  return op.Tuple({op.operand(0), op.operand(0), op.Scalar(ElementType::kU32)});
}

ShapeOr InferCopyDone(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(op, Opcode::kCopyStart, 3));
  return op.operand(0).element(0);
}

ShapeOr InferSend(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectToken(1));
  return InFlight(op, op.operand(0));
}

ShapeOr InferSendDone(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectTransfer(op, Opcode::kSend));
  return op.Token();
}

ShapeOr InferRecv(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape data, DeclaredData(op));
  return InFlight(op, data);
}

ShapeOr InferRecvDone(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectTransfer(op, Opcode::kRecv));
  return op.Tuple({op.operand(0).element(0), op.Token()});
}

ShapeOr InferInfeed(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape data, DeclaredData(op));
  return op.Tuple({data, op.Token()});
}

ShapeOr InferOutfeed(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectToken(1));
  if (const Shape sent = op.Get(field::kOutfeedShape)) {
    HLOPIPE_RETURN_IF_ERROR(sent.Validate());
    HLOPIPE_RETURN_IF_ERROR(op.ExpectShape(0, sent));
  }
  return op.Token();
}

}  // namespace hlopipe::verify_internal
