// The rules of shape inference, by the file that defines them. Each checks the
// constraints of one opcode, or of several alike, and gives the result's shape.
// shape_inference.cc says which opcode has which.

#ifndef HLOPIPE_HLO_VERIFY_RULES_H_
#define HLOPIPE_HLO_VERIFY_RULES_H_

#include <cstddef>

#include "absl/status/status.h"
#include "hlo/verify/operation.h"

namespace hlopipe::verify_internal {

// async_rules.cc
ShapeOr InferAsyncStart(const Operation& op);
ShapeOr InferAsyncUpdate(const Operation& op);
ShapeOr InferAsyncDone(const Operation& op);

// communication_rules.cc
ShapeOr InferDeviceId(const Operation& op);
ShapeOr InferCollectiveBroadcast(const Operation& op);
ShapeOr InferAllReduce(const Operation& op);
ShapeOr InferAllReduceDone(const Operation& op);
ShapeOr InferAllGather(const Operation& op);
ShapeOr InferAllGatherStart(const Operation& op);
ShapeOr InferAllGatherDone(const Operation& op);
ShapeOr InferReduceScatter(const Operation& op);
ShapeOr InferAllToAll(const Operation& op);
ShapeOr InferRaggedAllToAll(const Operation& op);
ShapeOr InferCollectivePermute(const Operation& op);
ShapeOr InferCollectivePermuteStart(const Operation& op);
ShapeOr InferCollectivePermuteDone(const Operation& op);
ShapeOr InferCopyStart(const Operation& op);
ShapeOr InferCopyDone(const Operation& op);
ShapeOr InferSend(const Operation& op);
ShapeOr InferSendDone(const Operation& op);
ShapeOr InferRecv(const Operation& op);
ShapeOr InferRecvDone(const Operation& op);
ShapeOr InferInfeed(const Operation& op);
ShapeOr InferOutfeed(const Operation& op);

// control_rules.cc
ShapeOr InferTuple(const Operation& op);
ShapeOr InferGetTupleElement(const Operation& op);
ShapeOr InferCall(const Operation& op);
ShapeOr InferWhile(const Operation& op);
ShapeOr InferConditional(const Operation& op);
ShapeOr InferCustomCall(const Operation& op);
ShapeOr InferAfterAll(const Operation& op);
ShapeOr InferAddDependency(const Operation& op);

// elementwise_rules.cc
ShapeOr InferOnAnyType(const Operation& op);
ShapeOr InferOnNumbers(const Operation& op);
ShapeOr InferOnIntegers(const Operation& op);
ShapeOr InferOnBits(const Operation& op);
ShapeOr InferOnFloats(const Operation& op);
ShapeOr InferOnInexact(const Operation& op);
ShapeOr InferSign(const Operation& op);
ShapeOr InferAbs(const Operation& op);
ShapeOr InferComplexPart(const Operation& op);
ShapeOr InferIsFinite(const Operation& op);
ShapeOr InferComplex(const Operation& op);
ShapeOr InferCompare(const Operation& op);
ShapeOr InferSelect(const Operation& op);
ShapeOr InferClamp(const Operation& op);
ShapeOr InferReducePrecision(const Operation& op);
ShapeOr InferConvert(const Operation& op);
ShapeOr InferStochasticConvert(const Operation& op);
ShapeOr InferBitcastConvert(const Operation& op);

// indexing_rules.cc
ShapeOr InferGather(const Operation& op);
ShapeOr InferScatter(const Operation& op);

// math_rules.cc
ShapeOr InferBatchNormInference(const Operation& op);
ShapeOr InferBatchNormTraining(const Operation& op);
ShapeOr InferBatchNormGrad(const Operation& op);
ShapeOr InferFft(const Operation& op);
ShapeOr InferCholesky(const Operation& op);
ShapeOr InferTriangularSolve(const Operation& op);
ShapeOr InferRng(const Operation& op);
ShapeOr InferRngBitGenerator(const Operation& op);
ShapeOr InferRngState(const Operation& op);

// movement_rules.cc
ShapeOr InferDeclared(const Operation& op);
ShapeOr InferIdentity(const Operation& op);
ShapeOr InferConstant(const Operation& op);
ShapeOr InferIota(const Operation& op);
ShapeOr InferBroadcast(const Operation& op);
ShapeOr InferReshape(const Operation& op);
ShapeOr InferDynamicReshape(const Operation& op);
ShapeOr InferBitcast(const Operation& op);
ShapeOr InferTranspose(const Operation& op);
ShapeOr InferReverse(const Operation& op);
ShapeOr InferSlice(const Operation& op);
ShapeOr InferDynamicSlice(const Operation& op);
ShapeOr InferDynamicUpdateSlice(const Operation& op);
ShapeOr InferPad(const Operation& op);
ShapeOr InferConcatenate(const Operation& op);
ShapeOr InferGetDimensionSize(const Operation& op);
ShapeOr InferSetDimensionSize(const Operation& op);

// product_rules.cc
ShapeOr InferDot(const Operation& op);
ShapeOr InferScaledDot(const Operation& op);
ShapeOr InferRaggedDot(const Operation& op);
ShapeOr InferConvolution(const Operation& op);

// reduction_rules.cc
ShapeOr InferReduce(const Operation& op);
ShapeOr InferReduceWindow(const Operation& op);
ShapeOr InferSelectAndScatter(const Operation& op);
ShapeOr InferMap(const Operation& op);
ShapeOr InferSort(const Operation& op);
ShapeOr InferTopK(const Operation& op);
ShapeOr InferScan(const Operation& op);
// That a callee folds two sets of such scalars into one.
absl::Status ExpectReducer(const Operation& op, size_t callee, Shapes scalars);

}  // namespace hlopipe::verify_internal

#endif  // HLOPIPE_HLO_VERIFY_RULES_H_
