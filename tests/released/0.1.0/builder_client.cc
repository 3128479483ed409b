// What docs/builder.md shows, and the operations that it promises under the
// names and with the arguments of XLA's builder.

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/api/hlopipe.h"
#include "tests/released/touch.h"

namespace hlopipe::released_0_1_0 {

constexpr ElementType kType = ElementType::kF32;

void Annotate(XlaBuilder& b, XlaOp x) {
  const XlaScopedFrontendAttributesAssignment hints(&b, {{"key", "value"}});
  const XlaScopedFrontendAttributesAssignment none(&b, std::nullopt);
  const XlaScopedOpMetadataAssignment metadata(
      &b, {.op_type = "Op", .op_name = "node"});
  const XlaScopedShardingAssignment sharding(&b, b.sharding());
  b.SetFrontendAttributes({{"key", "value"}});
  b.MergeFrontendAttributes(b.frontend_attributes());
  b.ClearFrontendAttributes();
  b.SetOpMetadata(b.op_metadata());
  b.ClearOpMetadata();
  b.SetSharding(b.sharding());
  b.ClearSharding();
  Touch(b.SetInstructionFrontendAttribute(x, "key", "value"),
        b.SetInstructionSharding(x, b.sharding()));
}

void Build(XlaOp x) {
  XlaBuilder b("name");
  Touch(b.CreateSubBuilder("name"), b.MakeShape(kType, {2}), b.first_error(),
        b.Build(), b.BuildModule(x), b.AddInstruction(Opcode::kAdd, {x, x}));
}

void Sources(XlaBuilder* b, XlaOp x, Shape s) {
  Touch(Parameter(b, 0, s), Parameter(b, 0, s, "name"),
        ConstantLiteral(b, Literal()), ConstantR0<float>(b, 1),
        ConstantR1<float>(b, {1}), Iota(b, s, 0), Iota(b, kType, 2),
        ConstantR0WithType(b, kType, 1), IntConstant(b, kType, 1),
        Zero(b, kType), One(b, kType), MinValue(b, kType), MaxValue(b, kType),
        ScalarLike(x, 1), Zeros(b, s), ZerosLike(x), FullLike(x, 1),
        RngUniform(x, x, s), RngNormal(x, x, s),
        RngBitGenerator(RngAlgorithm{}, x, s), ReplicaId(b));
}

void Elementwise(XlaOp x, XlaOp y) {
  Touch(Abs(x), Cbrt(x), Ceil(x), Clz(x), Conj(x), Cos(x), Erf(x), Exp(x),
        Expm1(x), Floor(x), Imag(x), IsFinite(x), Log(x), Log1p(x), Logistic(x),
        Neg(x), Not(x), PopulationCount(x), Real(x), Round(x),
        RoundNearestEven(x), Rsqrt(x), Sign(x), Sin(x), Sqrt(x), Tan(x),
        Tanh(x), Acos(x), Acosh(x), Asin(x), Asinh(x), Atanh(x), Cosh(x),
        Sinh(x));
  Touch(ConvertElementType(x, kType), BitcastConvertType(x, kType),
        StochasticConvertType(x, y, kType), ReducePrecision(x, 5, 10));
  Touch(Add(x, y), Add(x, y, {0}), And(x, y), Atan2(x, y), Complex(x, y),
        Div(x, y), Max(x, y), Min(x, y), Mul(x, y), Or(x, y), Pow(x, y),
        Rem(x, y), ShiftLeft(x, y), ShiftRightArithmetic(x, y),
        ShiftRightLogical(x, y), Sub(x, y), Xor(x, y));
  Touch(Compare(x, y, Direction::kLt),
        Compare(x, y, {0}, Direction::kLt, ComparisonType::kDefault), Eq(x, y),
        Ne(x, y), Ge(x, y), Gt(x, y), Le(x, y), Lt(x, y), EqTotalOrder(x, y),
        NeTotalOrder(x, y), GeTotalOrder(x, y), GtTotalOrder(x, y),
        LeTotalOrder(x, y), LtTotalOrder(x, y), Select(x, y, y),
        Clamp(x, y, x));
  Touch(-x, ~x, x + y, x - y, x * y, x / y, x % y, x & y, x | y, x ^ y, x << y,
        x >> y);
}

void Movement(XlaBuilder* b, XlaOp x, Shape s, const XlaComputation& c) {
  const GatherDimensionNumbers gather = {.offset_dims = {0},
                                         .collapsed_slice_dims = {0},
                                         .start_index_map = {0},
                                         .index_vector_dim = 1,
                                         .operand_batching_dims = {0},
                                         .start_indices_batching_dims = {0}};
  const ScatterDimensionNumbers scatter = {
      .update_window_dims = {0},
      .inserted_window_dims = {0},
      .scatter_dims_to_operand_dims = {0},
      .index_vector_dim = 1,
      .input_batching_dims = {0},
      .scatter_indices_batching_dims = {0}};
  Touch(Broadcast(x, {2}), BroadcastInDim(x, {2}, {0}), Reshape(x, {2}),
        Reshape(s, x), Collapse(x, {0, 1}), Transpose(x, {0}), Rev(x, {0}),
        Copy(x), Slice(x, {0}, {1}, {1}), SliceInDim(x, 0, 1, 1, 0),
        DynamicSlice(x, {x}, {1}), DynamicUpdateSlice(x, x, {x}),
        ConcatInDim(b, {x, x}, 0), Pad(x, x, PaddingConfig{{0, 1, 0}}),
        PadInDim(x, x, 0, 1, 1), Gather(x, x, gather, {1}),
        Scatter(x, x, x, c, scatter),
        Scatter({x, x}, x, {x, x}, c, scatter, true, true), Tuple(b, {x}),
        GetTupleElement(x, 0), GetDimensionSize(x, 0),
        SetDimensionSize(x, x, 0), DynamicReshape(x, {x}, {2}, {true}));
}

void Products(XlaOp x) {
  const DotDimensionNumbers dot = {.lhs_contracting_dimensions = {1},
                                   .rhs_contracting_dimensions = {1},
                                   .lhs_batch_dimensions = {0},
                                   .rhs_batch_dimensions = {0}};
  const ConvolutionDimensionNumbers n = CreateDefaultConvDimensionNumbers();
  const auto padding = MakePadding({4}, {2}, {1}, Padding::kSame);
  Touch(n.input_batch_dimension, n.input_feature_dimension,
        n.input_spatial_dimensions, n.kernel_output_feature_dimension,
        n.kernel_input_feature_dimension, n.kernel_spatial_dimensions,
        n.output_batch_dimension, n.output_feature_dimension,
        n.output_spatial_dimensions);
  Touch(Dot(x, x), DotGeneral(x, x, dot, PrecisionConfig(), kType),
        Conv(x, x, {1}, Padding::kValid),
        ConvWithGeneralPadding(x, x, {1}, padding),
        ConvWithGeneralDimensions(x, x, {1}, Padding::kSame, n),
        ConvGeneral(x, x, {1}, padding, n),
        ConvGeneralDilated(x, x, {1}, padding, {1}, {1}, n, 1, 1, {}, kType,
                           {false}),
        Fft(x, FftType{}, {4}), Cholesky(x, true),
        TriangularSolve(x, x, true, true, false, TransposeKind{}));
}

void Folds(XlaBuilder* b, XlaOp x, const XlaComputation& c,
           PaddingPairs padding) {
  Touch(CreateScalarAddComputation(kType, b),
        CreateScalarMultiplyComputation(kType, b),
        CreateScalarMaxComputation(kType, b),
        CreateScalarMinComputation(kType, b),
        CreateScalarAndComputation(kType, b),
        CreateScalarOrComputation(kType, b),
        CreateScalarGeComputation(kType, b));
  Touch(Reduce(x, x, c, {0}), Reduce(b, {x}, {x}, c, {0}), ReduceAll(x, x, c),
        ReduceWindow(x, x, c, {2}, {1}, Padding::kSame),
        ReduceWindowWithGeneralPadding(x, x, c, {2}, {1}, {1}, {1}, padding),
        ReduceWindowWithGeneralPadding({x, x}, {x, x}, c, {2}, {1}, {1}, {1},
                                       padding),
        SelectAndScatter(x, c, {2}, {1}, Padding::kSame, x, x, c),
        SelectAndScatterWithGeneralPadding(x, c, {2}, {1}, padding, x, x, c),
        BatchNormTraining(x, x, x, 1, 0),
        BatchNormInference(x, x, x, x, x, 1, 0),
        BatchNormGrad(x, x, x, x, x, 1, 0), Sort({x}, c), Sort({x}, c, 0, true),
        TopK(x, 1));
}

void Control(XlaBuilder* b, XlaOp x, Shape s, const XlaComputation& c) {
  const auto first = [](XlaOps values, XlaBuilder*) { return values[0]; };
  const auto step = [x](XlaOps, XlaBuilder*) { return std::vector<XlaOp>{x}; };
  const auto indexed_step = [x](XlaOp, XlaOps, XlaBuilder*) {
    return std::vector<XlaOp>{x};
  };
  Touch(BuildComputation(b, "name", {s}, first),
        WhileLoopHelper(first, step, {x}, "name", b),
        ForEachIndex(2, ElementType::kS32, indexed_step, {x}, "name", b));
  Touch(Call(b, c, {x}), Map(b, {x}, c, {0}), While(c, c, x),
        Conditional(x, x, c, x, c), Conditional(x, {&c}, {x}),
        CustomCall(b, "target", {x}, s),
        CustomCall(b, "target", {x}, s, "opaque", true), OptimizationBarrier(x),
        CreateToken(b), AfterAll(b, {x}), InfeedWithToken(x, s),
        OutfeedWithToken(x, x, s));
}

}  // namespace hlopipe::released_0_1_0
