#include "hlo/eval/operation.h"

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/collectives.h"
#include "hlo/eval/dynamic_shapes.h"
#include "hlo/eval/kernels.h"
#include "hlo/ops/dynamic_sizes.h"
#include "hlo/shardy/names.h"

namespace hlopipe::eval_internal {
namespace {

using enum Opcode;

// A custom call that only says how its operand is spread over devices, or in
// which memory it is.
bool IsPlacementMarker(const Operation& op) {
  static constexpr std::string_view kTargets[] = {
      shardy::kConstraintTarget, shardy::kResultTarget, shardy::kBarrierTarget,
      "MoveToHost", "MoveToDevice"};
  return absl::c_linear_search(kTargets, op.Get(field::kCustomCallTarget)) &&
         op.values.size() == 1 && op.shape.is_array() && Fits(op[0], op.shape);
}

// XLA makes this custom call of a `topk` of the largest before it partitions.
bool IsTopKCall(const Operation& op) {
  if (op.opcode != kCustomCall || op.Get(field::kCustomCallTarget) != "TopK" ||
      op.values.size() != 1 || op.shape.elements().size() != 2 ||
      op.shape.is_dynamic())
    return false;
  const Shape values = op.shape.element(0), indices = op.shape.element(1);
  const int64_t last = op[0].rank() - 1;
  return last >= 0 && values.type() == op[0].type() &&
         !IsComplex(values.type()) && values.rank() == op[0].rank() &&
         values.dims().first(last) == op[0].dims().first(last) &&
         values.dim(last) <= op[0].dims()[last] &&
         indices.type() == ElementType::kS32 && indices.dims() == values.dims();
}

absl::StatusOr<Literal> Resized(const Operation& op, Dims dims) {
  const double count = CheckedElementCount(dims);
  Budget& budget = op.runtime.budget();
  HLOPIPE_RETURN_IF_ERROR(
      budget.Charge({count, count * ByteWidth(op[0].type())}));
  return budget.Hold(Resize(op[0], dims), /*is_fresh=*/false);
}

absl::StatusOr<Literal> PadToStatic(const Operation& op) {
  std::vector<Literal> parts;
  HLOPIPE_ASSIGN_OR_RETURN(parts.emplace_back(),
                           Resized(op, op.shape.element(0).dims()));
  for (const int64_t size : op[0].dims())
    parts.push_back(Literal::FromInt(ElementType::kS32, size));
  return Literal::Tuple(std::move(parts));
}

absl::StatusOr<Literal> SliceToDynamic(const Operation& op) {
  DimVector dims;
  for (int64_t d = 0; d < op.shape.rank(); ++d) {
    const int64_t bound = op.shape.dim(d);
    dims.push_back(op.shape.is_dynamic_dim(d) ? op[1 + d].GetInt() : bound);
    if (dims[d] < 0 || dims[d] > bound)
      return InvalidArgument("dimension ", d, " of ", op.shape,
                             " cannot have the size ", dims[d]);
  }
  return Resized(op, dims);
}

// The value of an operation that only passes on what exists.
std::optional<Literal> Forward(const Operation& op) {
  if (ForwardsOperand(op.opcode)) return std::move(op.values[0]);
  switch (op.opcode) {
    case kAfterAll:
      return Literal::Token();
    case kAsyncDone:
      return op[0].elements()[1];
    case kAsyncUpdate:  // It may change the context.
      return TupleStartingWith({op[0].elements()[0], op[0].elements()[1]},
                               op.shape);
    case kConstant:
      if (const Literal* literal = op.Get(field::kLiteral)) return *literal;
      return std::nullopt;
    case kCopyDone:
      return op[0].elements()[0];
    case kCopyStart:
      return TupleStartingWith({op[0], op[0]}, op.shape);
    case kCustomCall:
      if (IsPlacementMarker(op)) return std::move(op.values[0]);
      if (op.Get(field::kCustomCallTarget) == shardy::kGroupTarget &&
          op.shape.is_tuple() && op.shape.elements().empty())
        return Literal::Tuple({});
      return std::nullopt;
    case kGetDimensionSize:
      return Literal::FromInt(ElementType::kS32,
                              op[0].dims()[op.dimensions()[0]]);
    case kGetTupleElement:
      return op[0].elements()[op.Get(field::kTupleIndex)];
    case kTuple:
      return Literal::Tuple({std::make_move_iterator(op.values.begin()),
                             std::make_move_iterator(op.values.end())});
    default:
      return std::nullopt;
  }
}

absl::Status CheckHasMeaning(const Operation& op) {
  switch (op.opcode) {
    case kConstant:
      return Unimplemented(
          "the input leaves out its value, `{...}`; dump the module with "
          "--xla_dump_large_constants, or as a proto");
    case kConvolution:
      if (!op.properties.Has(Field::kSparsityConfig)) return absl::OkStatus();
      return Unimplemented("a sparsity_config is not supported");
    case kCustomCall:
      return Unimplemented("only a backend knows what the custom call \"",
                           op.Get(field::kCustomCallTarget), "\" does");
    case kInfeed:
    case kOutfeed:
    case kRecv:
    case kRecvDone:
    case kSend:
    case kSendDone:
      return Unimplemented(op.opcode, " needs a host or another device");
    case kParameter:
      return Unimplemented("a parameter has a value only in a call");
    case kUnknown:
      return Unimplemented("the opcode ", op.Get(field::kUnknownOpcode),
                           " is unknown");
    default:
      return absl::OkStatus();
  }
}

// Whether a concatenate, pad or update only puts together copies of one
// element.
bool JoinsOneSplat(const Operation& op) {
  if (!HasTrait(op.opcode, OpcodeInfo::kJoins)) return false;
  return absl::c_all_of(
      op.opcode == kConcatenate ? op.values : op.values.first(2),
      [&](const Literal& part) {
        return part.is_splat() && part.type() == op[0].type() &&
               part.bytes() == op[0].bytes();
      });
}

absl::StatusOr<Literal> RunKernel(const Operation& op) {
  // clang-format off
  switch (op.opcode) {
    case kBatchNormGrad: return EvaluateBatchNormGrad(op);
    case kBatchNormInference: return EvaluateBatchNormInference(op);
    case kBatchNormTraining: return EvaluateBatchNormTraining(op);
    case kBitcast: return EvaluateBitcast(op);
    case kBitcastConvert: return EvaluateBitcastConvert(op);
    case kBroadcast: return EvaluateBroadcast(op);
    case kCholesky: return EvaluateCholesky(op);
    case kConcatenate: return EvaluateConcatenate(op);
    case kConvolution: return EvaluateConvolution(op);
    case kDot: return EvaluateDot(op);
    case kDynamicSlice: return EvaluateDynamicSlice(op);
    case kDynamicUpdateSlice: return EvaluateDynamicUpdateSlice(op);
    case kFft: return EvaluateFft(op);
    case kGather: return EvaluateGather(op);
    case kIota: return EvaluateIota(op);
    case kMap: return EvaluateMap(op);
    case kPad: return Pad(Convert(op[0], op.shape.type()), Convert(op[1], op.shape.type()), op.Get(field::kPadding));
    case kRaggedDot: return EvaluateRaggedDot(op);
    case kReduce: return EvaluateReduce(op);
    case kReduceWindow: return EvaluateReduceWindow(op);
    case kReverse: return EvaluateReverse(op);
    case kRng: return EvaluateRng(op);
    case kRngBitGenerator: return EvaluateRngBitGenerator(op);
    case kRngGetAndUpdateState: return EvaluateRngGetAndUpdateState(op);
    case kScaledDot: return EvaluateScaledDot(op);
    case kScan: return EvaluateScan(op);
    case kScatter: return EvaluateScatter(op);
    case kSelectAndScatter: return EvaluateSelectAndScatter(op);
    case kSetDimensionSize: return Resize(op[0], op.shape.dims());
    case kSlice: return EvaluateSlice(op);
    case kSort: return EvaluateSort(op);
    case kTopK: return EvaluateTopK(op);
    case kTranspose: return Transpose(op[0], op.dimensions());
    case kTriangularSolve: return EvaluateTriangularSolve(op);
    default: break;
  }
  // clang-format on
  if (IsElementwise(op.opcode)) return EvaluateElementwise(op);
  return Unimplemented(op.opcode, " is not supported");
}

}  // namespace

absl::Status CheckAttributesAreKnown(const InstructionSpec& spec) {
  const std::string_view unknown = spec.properties.Get(field::kUnknownFields);
  if (unknown.empty() || spec.opcode == kUnknown) return absl::OkStatus();
  return Unimplemented("it has unknown attributes: ", unknown);
}

absl::StatusOr<Literal> Apply(Operation op) {
  HLOPIPE_RETURN_IF_ERROR(CheckAttributesAreKnown(op));
  if (std::optional<Literal> value = Forward(op)) return *std::move(value);
  if (op.opcode == kCustomCall) {
    if (IsPadToStatic(op)) return PadToStatic(op);
    if (IsSliceToDynamic(op)) return SliceToDynamic(op);
  }
  if (IsTopKCall(op)) {
    op.opcode = kTopK;
    op.callees = {};
    op.properties = Properties::Of(op.shape.context(), field::kK,
                                   op.result(0).dims().back());
  }
  HLOPIPE_RETURN_IF_ERROR(CheckHasMeaning(op));
  if (HasDynamicShapes(op)) {
    HLOPIPE_ASSIGN_OR_RETURN(op.shape, ResolveShape(op));
  }
  if (IsCollective(op.opcode)) return EvaluateCollective(op);
  if (op.shape.is_empty_array())
    return Literal::Uninitialized(op.shape.type(), op.shape.dims());
  if (op.opcode == kReshape || op.opcode == kDynamicReshape)
    return op[0].Reshaped(op.shape.dims());
  if (JoinsOneSplat(op)) return op[0].Splat(op.shape.dims());
  Budget& budget = op.runtime.budget();
  HLOPIPE_RETURN_IF_ERROR(budget.Charge(EstimateCost(op)));
  HLOPIPE_ASSIGN_OR_RETURN(Literal result, RunKernel(op));
  return budget.Hold(std::move(result), /*is_fresh=*/false);
}

}  // namespace hlopipe::eval_internal
