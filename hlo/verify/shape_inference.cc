#include "hlo/verify/shape_inference.h"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/context.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe {
namespace verify_internal {
namespace {

enum Operands : uint8_t { kArrays, kAnyShapes };
constexpr int kAnyNumber = -1;

struct Rule {
  ShapeOr (*infer)(const Operation&);
  Operands operands;
  int callees = 0;
};

Rule RuleFor(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAdd:
    case Opcode::kMaximum:
    case Opcode::kMinimum:
    case Opcode::kMultiply:
      return {InferOnAnyType, kArrays};
    case Opcode::kDivide:
    case Opcode::kNegate:
    case Opcode::kPower:
    case Opcode::kRemainder:
    case Opcode::kSubtract:
      return {InferOnNumbers, kArrays};
    case Opcode::kClz:
    case Opcode::kMulhi:
    case Opcode::kPopulationCount:
    case Opcode::kShiftLeft:
    case Opcode::kShiftRightArithmetic:
    case Opcode::kShiftRightLogical:
      return {InferOnIntegers, kArrays};
    case Opcode::kAnd:
    case Opcode::kNot:
    case Opcode::kOr:
    case Opcode::kXor:
      return {InferOnBits, kArrays};
    case Opcode::kCeil:
    case Opcode::kErf:
    case Opcode::kFloor:
    case Opcode::kRoundNearestAfz:
    case Opcode::kRoundNearestEven:
      return {InferOnFloats, kArrays};
    case Opcode::kAcos:
    case Opcode::kAcosh:
    case Opcode::kAsin:
    case Opcode::kAsinh:
    case Opcode::kAtan2:
    case Opcode::kAtanh:
    case Opcode::kCbrt:
    case Opcode::kCos:
    case Opcode::kCosh:
    case Opcode::kExp:
    case Opcode::kExpm1:
    case Opcode::kLog:
    case Opcode::kLog1p:
    case Opcode::kLogistic:
    case Opcode::kRsqrt:
    case Opcode::kSin:
    case Opcode::kSinh:
    case Opcode::kSqrt:
    case Opcode::kTan:
    case Opcode::kTanh:
      return {InferOnInexact, kArrays};
    case Opcode::kSign:
      return {InferSign, kArrays};
    case Opcode::kAbs:
      return {InferAbs, kArrays};
    case Opcode::kImag:
    case Opcode::kReal:
      return {InferComplexPart, kArrays};
    case Opcode::kIsFinite:
      return {InferIsFinite, kArrays};
    case Opcode::kComplex:
      return {InferComplex, kArrays};
    case Opcode::kCompare:
      return {InferCompare, kArrays};
    case Opcode::kClamp:
      return {InferClamp, kArrays};
    case Opcode::kSelect:
      return {InferSelect, kArrays};
    case Opcode::kReducePrecision:
      return {InferReducePrecision, kArrays};
    case Opcode::kConvert:
      return {InferConvert, kArrays};
    case Opcode::kStochasticConvert:
      return {InferStochasticConvert, kArrays};
    case Opcode::kBitcastConvert:
      return {InferBitcastConvert, kArrays};
    case Opcode::kParameter:
    case Opcode::kUnknown:
      return {InferDeclared, kAnyShapes};
    case Opcode::kCopy:
    case Opcode::kDomain:
    case Opcode::kOptimizationBarrier:
      return {InferIdentity, kAnyShapes};
    case Opcode::kConstant:
      return {InferConstant, kArrays};
    case Opcode::kIota:
      return {InferIota, kArrays};
    case Opcode::kBroadcast:
      return {InferBroadcast, kArrays};
    case Opcode::kReshape:
      return {InferReshape, kArrays};
    case Opcode::kDynamicReshape:
      return {InferDynamicReshape, kArrays};
    case Opcode::kBitcast:
      return {InferBitcast, kAnyShapes};
    case Opcode::kTranspose:
      return {InferTranspose, kArrays};
    case Opcode::kReverse:
      return {InferReverse, kArrays};
    case Opcode::kSlice:
      return {InferSlice, kArrays};
    case Opcode::kDynamicSlice:
      return {InferDynamicSlice, kArrays};
    case Opcode::kDynamicUpdateSlice:
      return {InferDynamicUpdateSlice, kArrays};
    case Opcode::kPad:
      return {InferPad, kArrays};
    case Opcode::kConcatenate:
      return {InferConcatenate, kArrays};
    case Opcode::kGetDimensionSize:
      return {InferGetDimensionSize, kArrays};
    case Opcode::kSetDimensionSize:
      return {InferSetDimensionSize, kArrays};
    case Opcode::kGather:
      return {InferGather, kArrays};
    case Opcode::kScatter:
      return {InferScatter, kArrays, 1};
    case Opcode::kReduce:
      return {InferReduce, kArrays, 1};
    case Opcode::kReduceWindow:
      return {InferReduceWindow, kArrays, 1};
    case Opcode::kSelectAndScatter:
      return {InferSelectAndScatter, kArrays, 2};
    case Opcode::kMap:
      return {InferMap, kArrays, 1};
    case Opcode::kSort:
      return {InferSort, kArrays, 1};
    case Opcode::kTopK:
      return {InferTopK, kArrays};
    case Opcode::kScan:
      return {InferScan, kArrays, 1};
    case Opcode::kDot:
      return {InferDot, kArrays};
    case Opcode::kScaledDot:
      return {InferScaledDot, kArrays};
    case Opcode::kRaggedDot:
      return {InferRaggedDot, kArrays};
    case Opcode::kConvolution:
      return {InferConvolution, kAnyShapes};
    case Opcode::kBatchNormInference:
      return {InferBatchNormInference, kArrays};
    case Opcode::kBatchNormTraining:
      return {InferBatchNormTraining, kArrays};
    case Opcode::kBatchNormGrad:
      return {InferBatchNormGrad, kArrays};
    case Opcode::kFft:
      return {InferFft, kArrays};
    case Opcode::kCholesky:
      return {InferCholesky, kArrays};
    case Opcode::kTriangularSolve:
      return {InferTriangularSolve, kArrays};
    case Opcode::kRng:
      return {InferRng, kArrays};
    case Opcode::kRngBitGenerator:
      return {InferRngBitGenerator, kArrays};
    case Opcode::kRngGetAndUpdateState:
      return {InferRngState, kArrays};
    case Opcode::kTuple:
      return {InferTuple, kAnyShapes};
    case Opcode::kGetTupleElement:
      return {InferGetTupleElement, kAnyShapes};
    case Opcode::kCall:
    case Opcode::kFusion:
      return {InferCall, kAnyShapes, 1};
    case Opcode::kWhile:
      return {InferWhile, kAnyShapes, 2};
    case Opcode::kConditional:
      return {InferConditional, kAnyShapes, kAnyNumber};
    case Opcode::kCustomCall:
      return {InferCustomCall, kAnyShapes, kAnyNumber};
    case Opcode::kAfterAll:
      return {InferAfterAll, kAnyShapes};
    case Opcode::kAddDependency:
      return {InferAddDependency, kAnyShapes};
    case Opcode::kAsyncStart:
      return {InferAsyncStart, kAnyShapes, 1};
    case Opcode::kAsyncUpdate:
      return {InferAsyncUpdate, kAnyShapes};
    case Opcode::kAsyncDone:
      return {InferAsyncDone, kAnyShapes};
    case Opcode::kPartitionId:
    case Opcode::kReplicaId:
      return {InferDeviceId, kArrays};
    case Opcode::kCollectiveBroadcast:
      return {InferCollectiveBroadcast, kArrays};
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
      return {InferAllReduce, kAnyShapes, 1};
    case Opcode::kAllReduceDone:
      return {InferAllReduceDone, kAnyShapes};
    case Opcode::kAllGather:
      return {InferAllGather, kAnyShapes};
    case Opcode::kAllGatherStart:
      return {InferAllGatherStart, kAnyShapes};
    case Opcode::kAllGatherDone:
      return {InferAllGatherDone, kAnyShapes};
    case Opcode::kReduceScatter:
      return {InferReduceScatter, kAnyShapes, 1};
    case Opcode::kAllToAll:
      return {InferAllToAll, kAnyShapes};
    case Opcode::kRaggedAllToAll:
      return {InferRaggedAllToAll, kArrays};
    case Opcode::kCollectivePermute:
      return {InferCollectivePermute, kAnyShapes};
    case Opcode::kCollectivePermuteStart:
      return {InferCollectivePermuteStart, kAnyShapes};
    case Opcode::kCollectivePermuteDone:
      return {InferCollectivePermuteDone, kAnyShapes};
    case Opcode::kCopyStart:
      return {InferCopyStart, kAnyShapes};
    case Opcode::kCopyDone:
      return {InferCopyDone, kAnyShapes};
    case Opcode::kSend:
      return {InferSend, kAnyShapes};
    case Opcode::kSendDone:
      return {InferSendDone, kAnyShapes};
    case Opcode::kRecv:
      return {InferRecv, kAnyShapes};
    case Opcode::kRecvDone:
      return {InferRecvDone, kAnyShapes};
    case Opcode::kInfeed:
      return {InferInfeed, kAnyShapes};
    case Opcode::kOutfeed:
      return {InferOutfeed, kAnyShapes};
  }
  return {InferDeclared, kAnyShapes};
}

absl::Status CheckOperands(const Operation& op, Operands allowed) {
  const int arity = Info(op.opcode()).arity;
  if (arity != OpcodeInfo::kVariadic &&
      std::cmp_not_equal(op.num_operands(), arity))
    return InvalidArgument("takes ", arity,
                           arity == 1 ? " operand" : " operands", ", not ",
                           op.num_operands());
  for (size_t i = 0; i < op.num_operands(); ++i) {
    if (op.producer(i) == nullptr || !op.producer(i)->shape())
      return AtOperand(InvalidArgument("operand ", i, " is missing"), i);
    HLOPIPE_RETURN_IF_ERROR(op.producer(i)->shape().Validate());
  }
  return op.ExpectArrays(allowed == kArrays ? op.num_operands() : 0);
}

absl::Status CheckCallees(const Operation& op, int expected) {
  if (expected != kAnyNumber && std::cmp_not_equal(op.num_callees(), expected))
    return InvalidArgument("calls ", expected,
                           expected == 1 ? " computation" : " computations",
                           ", not ", op.num_callees());
  if (op.num_callees() > kMaxCallees)
    return ResourceExhausted("calls more computations than the limit of ",
                             kMaxCallees);
  for (size_t i = 0; i < op.num_callees(); ++i) {
    const Computation* callee = op.callee(i);
    if (callee == nullptr || callee->root() == nullptr ||
        !callee->root()->shape())
      return InvalidArgument("calls a computation that has no root");
    HLOPIPE_RETURN_IF_ERROR(callee->root()->shape().Validate());
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace verify_internal

absl::StatusOr<Shape> InferShape(Context& context,
                                 const InstructionSpec& spec) {
  const verify_internal::Operation op(context, spec);
  if (spec.opcode >= Opcode::kUnknown ||
      spec.properties.Has(Field::kUnknownFields))
    return op.Declared();
  const verify_internal::Rule rule = verify_internal::RuleFor(spec.opcode);
  HLOPIPE_RETURN_IF_ERROR(verify_internal::CheckOperands(op, rule.operands));
  HLOPIPE_RETURN_IF_ERROR(verify_internal::CheckCallees(op, rule.callees));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, rule.infer(op));
  HLOPIPE_RETURN_IF_ERROR(shape.Validate());
  return shape;
}

}  // namespace hlopipe
