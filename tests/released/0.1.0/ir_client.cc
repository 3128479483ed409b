// Calls that a backend could make to read a module.

#include <cstdint>

#include "compiler/api/hlopipe.h"
#include "tests/released/touch.h"

namespace hlopipe::released_0_1_0 {

void Read(const Module& m) {
  Touch(m.name(), m.context(), m.entry(), m.computations(),
        m.ComputationsInPostOrder(), m.instruction_count(),
        m.Count(Opcode::kWhile), m.instruction_id_limit(),
        m.computation_id_limit());
  const ModuleConfig& config = m.config();
  Touch(config.is_scheduled, config.is_spmd, config.entry_layout->parameters,
        config.entry_layout->result, config.attributes, config.settings[0].key,
        config.settings[0].value, config.stack_frames.frames);
}

void Read(const Computation& c) {
  Touch(c.id(), c.name(), c.module(), c.execution_thread(), c.first(), c.last(),
        c.size(), c.root(), c.parameters(), c.parameter(0), c.num_callers(),
        c.has_calls(), c.is_erased());
  for (const Instruction* instruction : c.instructions()) Touch(instruction);
}

void Read(const Instruction& i) {
  Touch(i.id(), i.name(), i.opcode(), i.is(Opcode::kAdd), i.shape(), i.type(),
        i.operands(), i.operand(0), i.num_operands(), i.callees(), i.callee(),
        i.callee(1), i.dimensions(), i.literal(), i.annotations(), i.num_uses(),
        i.is_root(), i.has_one_use(), i.has_control_edges(),
        i.control_predecessors(), i.control_successors(),
        i.has_own_side_effect(), i.parent(), i.next(), i.previous(),
        i.is_erased());
  for (const Instruction* user : i.users()) Touch(user);
  Touch(i.first_use()->user(), i.first_use()->operand_index(),
        i.first_use()->next());
  Touch(i.sharding().empty(), i.sharding().text(), i.sharding().kind(),
        i.sharding().extent(), i.sharding().Suits(i.shape()));
  const OpMetadata m = i.metadata().fields();
  Touch(m.op_type, m.op_name, m.source_file, m.source_line, m.source_end_line,
        m.source_column, m.source_end_column, m.stack_frame_id,
        m.deduplicated_name, m.scheduling_name, i.metadata().empty());
}

void Read(Context& context, Properties p) {
  Touch(p.empty(), p.Has(Field::kWindow), p.fields(), p.Get(field::kWindow),
        Properties::Of(context, field::kDimensions, {0}),
        PropertiesBuilder(context, p)
            .Set(field::kDimensions, {0})
            .Clear(Field::kWindow)
            .Build(),
        Import(context, p));
}

void Read(Context& context, AttributeSet set) {
  for (const Attribute& attribute : set)
    Touch(attribute.key.view(), attribute.value.view());
  Touch(
      set.empty(), set.size(), set.Find("key").value_or(""),
      set.With(context, "key", "value"), set.Without(context, "key"),
      set.OverlaidWith(context, AttributeSet::Get(context, {{"key", "value"}})),
      set.ToString(), IsValidAttributeKey("key"));
}

void Read(Context& context, Shape s) {
  Touch(Shape::Array(context, s.type(), {2}),
        Shape::Array(context, s.type(), {2}, s.layout(), 1),
        Shape::Scalar(context, s.type()), Shape::Token(context),
        Shape::Tuple(context, {s}), Shape::Buffer(s), Import(context, s),
        kUnboundedSize);
  Touch(s.Validate(), s.is_array(), s.is_scalar(), s.is_tuple(), s.is_token(),
        s.rank(), s.dims(), s.dim(0), s.element_count(), s.is_empty_array(),
        s.dynamic_mask(), s.is_dynamic_dim(0), s.minor_to_major(), s.elements(),
        s.element(0), s.is_dynamic(), s.has_default_layout(), s.leaf_count(),
        s.ByteSize(), s.ToString(), s.WithDefaultLayout(),
        s.WithLayout({.minor_to_major = {}, .details = ""}),
        s.WithElementType(s.type()), s.WithDims({2}), Compatible(s, Shape()),
        s == Shape());
  Touch(CheckedElementCount({2}), Sequence(2), IsPermutation({0}),
        Pick({2}, {0}), InversePermutation({0}), OtherDims(2, {0}));
}

void Read(Context& context, Literal l) {
  const ElementType type = ElementTypeOf<float>();
  Touch(Literal::Uninitialized(type, {2}), Literal::FromBytes(type, {}, "abcd"),
        Literal::Sharing(type, {}, "abcd", nullptr), Literal::Tuple({l}),
        Literal::Token(), Literal::Array<float>({1}, {1}),
        Literal::Vector<int32_t>({1}), Literal::Scalar(true),
        Literal::FromInt(type, 1), Literal::FromDouble(type, 1),
        Literal::Lowest(type), Literal::Highest(type));
  Touch(l.type(), l.is_tuple(), l.dims(), l.rank(), l.element_count(),
        l.elements(), l.GetShape(context), l.is_splat(), l.bytes(),
        l.stored<float>(), l.GetInt(), l.GetDouble(1), l.GetComplex(),
        l.ToInts(), l.At(0), l.mutable_data<float>(), l.Splat({2}),
        l.Reshaped({2}), l.Dense(), l.Compact(), l.Hash(), l == Literal());
  l.SetInt(0, 1);
  l.SetDouble(0, 1);
}

void Read(Opcode o) {
  using enum Opcode;
  Touch(Name(o), OpcodeNamed("add"), Info(o).arity, IsElementwise(o),
        IsCommutative(o), IsCollective(o), IsBarrier(o), IsPlumbing(o));
  Touch(kAbs, kAcos, kAcosh, kAdd, kAddDependency, kAfterAll, kAllGather,
        kAllGatherDone, kAllGatherStart, kAllReduce, kAllReduceDone,
        kAllReduceStart, kAllToAll, kAnd, kAsin, kAsinh, kAsyncDone,
        kAsyncStart, kAsyncUpdate, kAtan2, kAtanh, kBatchNormGrad,
        kBatchNormInference, kBatchNormTraining, kBitcast, kBitcastConvert,
        kBroadcast, kCall, kCbrt, kCeil, kCholesky, kClamp,
        kCollectiveBroadcast, kCollectivePermute, kCollectivePermuteDone,
        kCollectivePermuteStart, kCompare, kComplex, kConcatenate, kConditional,
        kConstant, kConvert, kConvolution, kCopy, kCopyDone, kCopyStart, kCosh,
        kCos, kClz, kCustomCall, kDivide, kDomain, kDot, kDynamicReshape,
        kDynamicSlice, kDynamicUpdateSlice, kErf, kExp, kExpm1, kFft, kFloor,
        kFusion, kGather, kGetDimensionSize, kGetTupleElement, kImag, kInfeed,
        kIota, kIsFinite, kLog, kLog1p, kLogistic, kMap, kMaximum, kMinimum,
        kMulhi, kMultiply, kNegate, kNot, kOptimizationBarrier, kOr, kOutfeed,
        kPad, kParameter, kPartitionId, kPopulationCount, kPower,
        kRaggedAllToAll, kRaggedDot, kReal, kRecv, kRecvDone, kReduce,
        kReducePrecision, kReduceScatter, kReduceWindow, kRemainder, kReplicaId,
        kReshape, kReverse, kRng, kRngBitGenerator, kRngGetAndUpdateState,
        kRoundNearestAfz, kRoundNearestEven, kRsqrt, kScaledDot, kScan,
        kScatter, kSelect, kSelectAndScatter, kSend, kSendDone,
        kSetDimensionSize, kShiftLeft, kShiftRightArithmetic,
        kShiftRightLogical, kSign, kSin, kSinh, kSlice, kSort, kSqrt,
        kStochasticConvert, kSubtract, kTan, kTanh, kTopK, kTranspose,
        kTriangularSolve, kTuple, kWhile, kXor, kUnknown);
}

void Read(Field f) {
  using namespace field;  // NOLINT(google-build-using-namespace)
  Touch(Info(f).name, Info(f).kind, KeyOf<int64_t>(f));
  Touch(kBackendConfig, kStatistics, kOriginalValue, kUnknownFields,
        kUnknownOpcode, kParameterNumber, kLiteral, kParameterReplication,
        kToApply, kCalls, kCondition, kBody, kSelect, kScatter,
        kTrueComputation, kFalseComputation, kBranchComputations,
        kCalledComputations, kIsComposite, kFusionKind, kAsyncExecutionThread,
        kDimensions, kTupleIndex, kIotaDimension, kInferredDimension, kSlice,
        kPadding, kDynamicSliceSizes, kCrossProgramPrefetchIndex, kOffsetDims,
        kCollapsedSliceDims, kStartIndexMap, kOperandBatchingDims,
        kStartIndicesBatchingDims, kSliceSizes, kUpdateWindowDims,
        kInsertedWindowDims, kScatterDimsToOperandDims, kInputBatchingDims,
        kScatterIndicesBatchingDims, kIndexVectorDim, kIndicesAreSorted,
        kUniqueIndices, kDirection, kComparisonType, kExponentBits,
        kMantissaBits, kResultAccuracy, kLhsBatchDims, kLhsContractingDims,
        kRhsBatchDims, kRhsContractingDims, kLhsRaggedDims, kRhsGroupDims,
        kOperandPrecision, kDotAlgorithm, kWindow, kDimLabels,
        kFeatureGroupCount, kBatchGroupCount, kConvolutionKind, kSparsityConfig,
        kEpsilon, kFeatureIndex, kFftType, kFftLength, kLeftSide, kLower,
        kUnitDiagonal, kTransposeA, kIsStable, kK, kLargest, kIsReverse,
        kNumCarries, kIsAssociative, kDistribution, kRngAlgorithm, kDelta,
        kChannelId, kReplicaGroups, kConstrainLayout, kUseGlobalDeviceIds,
        kSourceTargetPairs, kPermuteSliceSizes, kIsHostTransfer, kInfeedConfig,
        kOutfeedConfig, kOutfeedShape, kDomain, kCustomCallTarget,
        kHasSideEffect, kOperandLayoutConstraints, kOutputToOperandAliasing,
        kPaddingType, kSchedule, kApiVersion);
}

void Read(ElementType t) {
  using enum ElementType;
  Touch(Name(t), BitWidth(t), ByteWidth(t), IsSigned(t), IsUnsigned(t),
        IsComplex(t), ComponentType(t));
  Touch(kInvalid, kPred, kS1, kS2, kS4, kS8, kS16, kS32, kS64, kU1, kU2, kU4,
        kU8, kU16, kU32, kU64, kF4E2M1FN, kF6E2M3FN, kF6E3M2FN, kF8E3M4,
        kF8E4M3, kF8E4M3FN, kF8E4M3FNUZ, kF8E4M3B11FNUZ, kF8E5M2, kF8E5M2FNUZ,
        kF8E8M0FNU, kBF16, kF16, kF32, kF64, kC64, kC128, kTuple, kOpaque,
        kToken, kBuffer);
}

}  // namespace hlopipe::released_0_1_0
