// Ops whose kernels are right at the bounds as they are, or with zeros for
// padding: elementwise ones, products, and those that work on each of a batch.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/size_rules/labels.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"

namespace hlopipe::size_rules {
namespace {

using internal::Resized;

// Each line has a pattern and its ops.
constexpr std::string_view kPatterns = R"(
~+->~ Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Bucketize
~+->~ Cast Ceil ComplexAbs Conj Cos Cosh Digamma Erf Erfc Erfinv Exp Expm1 Floor
~+->~ Imag Inv Invert IsFinite IsInf IsNan Lgamma Log Log1p LogicalNot Ndtri Neg
~+->~ PopulationCount Real Reciprocal Rint Round Rsqrt Sign Sin Sinh Sqrt Square
~+->~ Tan Tanh Elu LeakyRelu Relu Relu6 Selu Sigmoid Softplus Softsign
~+->~ Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal
~+->~ FloorDiv FloorMod Greater GreaterEqual LeftShift Less LessEqual LogicalAnd
~+->~ LogicalOr Maximum Minimum Mod Mul MulNoNan NextAfter NotEqual Polygamma
~+->~ Pow RealDiv RightShift SelectV2 SquaredDifference Sub TruncateDiv
~+->~ TruncateMod Xdivy Xlog1py Xlogy Zeta
*+->* AccumulateNV2 AddN ApproximateEqual ClipByValue EluGrad InvGrad
*+->* LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad
*+->* SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad TanhGrad
*+-> AssignAdd AssignAddVariableOp AssignSub AssignSubVariableOp
*->* MatrixBandPart OnesLike XlaReducePrecision XlaSharding ZerosLike
*->* FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
*,*->* FakeQuantWithMinMaxArgsGradient FakeQuantWithMinMaxVarsGradient
*c,c,c->*c FakeQuantWithMinMaxVarsPerChannel
*c,*c,c,c->*c,c,c FakeQuantWithMinMaxVarsPerChannelGradient
*.+->*. Cross LRN LRNGrad
*.->*. AdjustHue AdjustSaturation HSVToRGB RGBToHSV FFT IFFT
*..->*.. FFT2D IFFT2D
*...->*... AdjustContrastv2 FFT3D IFFT3D
*a->*. RFFT IRFFT
*ab->*.. RFFT2D IRFFT2D
*abc->*... RFFT3D IRFFT3D
*->** Diag
n...->n... DepthToSpace SpaceToDepth ResizeArea ResizeBicubic ResizeBilinear
n...->n... ResizeNearestNeighbor ResizeNearestNeighborGrad ScaleAndTranslate
n...,n...->n... ResizeBicubicGrad ResizeBilinearGrad ScaleAndTranslateGrad
n...->n...,n... MaxPoolWithArgmax
n_,n_,n_->n_ MaxPool3DGradGrad MaxPoolGradGrad MaxPoolGradGradV2
b..c,n.,n->n..c CropAndResize
n..c,b..c,n.,n->n. CropAndResizeGradBoxes
*->.* UnravelIndex
*->* DataFormatDimMap Dequantize UniformDequantize UniformQuantize
*->* UniformQuantizedClipByValue UniformRequantize _UnaryOpsComposition
n.->n. UniformQuantizedDot
*..,*..,*..,*.k->*.k TridiagonalMatMul
)";

// These iterate, or divide by what they are given.
constexpr std::string_view kPatternsWithZeros = R"(
~+->~ Betainc Igamma Igammac IgammaGradA RandomGammaGrad
*..,*.k->*.k TridiagonalSolve
*..->*.. Cholesky MatrixInverse
*..->* MatrixDeterminant
*..->*,* LogMatrixDeterminant
*..->*..,*. Lu
*..->*..,*.. Qr
*..,*.k->*.k MatrixSolve
~..,~.k->~.k MatrixTriangularSolve
)";

void AddPatterns(KernelRegistry& kernels, std::string_view table,
                 Zeroed zeroed) {
  for (const std::string_view line :
       absl::StrSplit(table, '\n', absl::SkipEmpty())) {
    const std::vector<std::string_view> words = absl::StrSplit(line, ' ');
    kernels.AddSizeRule(absl::MakeSpan(words).subspan(1),
                        Labelled(std::string(words[0]), zeroed));
  }
}

// A vector picks whole rows.
absl::Status SelectRule(DynamicContext& ctx) {
  return RunLabelled(ctx, ctx.Input(0).rank() == 1 ? "n,n*,n*->n*" : "*+->*");
}

absl::Status BitcastRule(DynamicContext& ctx) {
  const int from = ByteWidth(ctx.Input(0).data.type());
  const int to = ByteWidth(ctx.node().OutputType());
  return RunLabelled(ctx, from == to ? "*->*" : from > to ? "*->*." : "*.->*");
}

KernelRegistry::SizeRule Product(std::string_view transpose_a,
                                 std::string_view transpose_b) {
  return [=](DynamicContext& ctx) {
    return RunLabelled(
        ctx, absl::StrCat(
                 ctx.node().Attr<bool>(transpose_a) ? "~ji" : "~ij", ",",
                 ctx.node().Attr<bool>(transpose_b) ? "~kj" : "~jk", "->~ik"));
  };
}

absl::Status EinsumRule(DynamicContext& ctx) {
  const std::string equation = absl::StrReplaceAll(
      ctx.node().Attr<std::string_view>("equation"), {{"...", "~"}, {" ", ""}});
  if (equation.find_first_of("*._[]+") != std::string::npos)
    return InvalidArgument("the equation has labels that are not letters");
  return RunLabelled(ctx, equation);
}

absl::Status DiagPartRule(DynamicContext& ctx) {
  const auto half =
      std::string_view("abcdefgh").substr(0, ctx.Input(0).rank() / 2);
  return RunLabelled(ctx, absl::StrCat(half, half, "->", half));
}

// A variable's shape is static. TensorFlow may check that it stays the same.
absl::Status AssignRule(DynamicContext& ctx) {
  const bool has_value = ctx.node().ReadVariable(0).ok();
  if (has_value && ctx.node().Attr<bool>("validate_shape"))
    return RunLabelled(ctx, "*,*->");
  return ctx.RunKernel({}).status();
}

// The factors that are not asked for are not arrays of the batch.
KernelRegistry::SizeRule Factoring(std::string_view wants_vectors,
                                   std::string_view with_vectors) {
  return [=](DynamicContext& ctx) {
    return RunLabelled(
        ctx, ctx.node().Attr<bool>(wants_vectors) ? with_vectors : "*..->*.",
        {}, Zeroed::kAllPadding);
  };
}

// The range may be that of the elements, which a copy of one does not change.
absl::Status QuantizeRule(DynamicContext& ctx) {
  PaddedArray x = ctx.Input(0);
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (x.sizes[d].is_dynamic)
      x.data = FirstWhere(Not(IsInside(x.sizes, d)), x.data, d);
  }
  return RunLabelled(ctx, "*->*", {{0, Pack(x)}});
}

// The diagonals that input `i` names, if there is one, as {lowest, highest}.
absl::StatusOr<DimVector> Diagonals(const DynamicContext& ctx, int i) {
  if (i >= ctx.node().num_inputs()) return DimVector{0, 0};
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector k, ctx.node().ConstantInts(i));
  if (k.empty()) return InvalidArgument("k is empty");
  return DimVector{k.front(), k.back()};
}

absl::Status MatrixDiagRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector k, Diagonals(ctx, 1));
  bool is_square = k == DimVector{0, 0};
  for (int i = 2; i < std::min(ctx.node().num_inputs(), 4); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t size, ctx.node().ConstantInt(i));
    is_square = is_square && size == -1;
  }
  return RunLabelled(ctx, is_square      ? "*a->*aa"
                          : k[0] == k[1] ? "*.->*.."
                                         : "*..->*..");
}

// Those of the main diagonals of a batch of matrices.
absl::StatusOr<Sizes> DiagonalSizes(const DynamicContext& ctx,
                                    const PaddedArray& x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 2, "input"));
  Sizes sizes(x.sizes.begin(), x.sizes.end() - 1);
  sizes.back() = ctx.AtMost(Min(sizes.back().value, x.sizes.back().value),
                            sizes.back().bound);
  return sizes;
}

absl::Status MatrixDiagPartRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector k, Diagonals(ctx, 1));
  if (k != DimVector{0, 0}) return RunLabelled(ctx, "*..->*_");
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, DiagonalSizes(ctx, x));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results, ctx.RunKernel({{0, x.data}}));
  return ctx.Return({results[0], sizes});
}

absl::Status MatrixSetDiagRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector k, Diagonals(ctx, 2));
  if (k != DimVector{0, 0}) return RunLabelled(ctx, "*..,*_->*..");
  const PaddedArray x = ctx.Input(0);
  const PaddedArray diagonal = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, DiagonalSizes(ctx, x));
  HLOPIPE_RETURN_IF_ERROR(CommonSizes(sizes, diagonal.sizes).status());
  DimVector dims = BoundsOf(sizes);
  dims.back() = std::min(x.sizes[x.rank() - 2].bound, x.sizes.back().bound);
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, x.data}, {1, Resized(diagonal.data, dims)}}));
  return ctx.Return({results[0], x.sizes});
}

}  // namespace

void AddBatchRules(KernelRegistry& kernels) {
  AddPatterns(kernels, kPatterns, Zeroed::kWhatIsSummed);
  AddPatterns(kernels, kPatternsWithZeros, Zeroed::kAllPadding);
  for (const std::string_view op : kernels.Ops()) {
    if (op.starts_with("ResourceApply") || op.starts_with("Apply"))
      kernels.AddSizeRule({op}, Labelled("*+->"));
    if (op.starts_with("QuantizeAndDequantize") && !op.ends_with("Grad"))
      kernels.AddSizeRule({op}, QuantizeRule);
  }
  kernels.AddSizeRule({"CropAndResizeGradImage"},
                      Labelled("n..c,n.,n,[b..c]->b..c"), UnlessConstant(3));
  kernels.AddSizeRule({"Assign", "AssignVariableOp"}, AssignRule);
  kernels.AddSizeRule({"DiagPart"}, DiagPartRule);
  kernels.AddSizeRule({"Select"}, SelectRule);
  kernels.AddSizeRule({"Bitcast"}, BitcastRule);
  kernels.AddSizeRule({"MatMul", "SparseMatMul", "_FusedMatMul"},
                      Product("transpose_a", "transpose_b"));
  kernels.AddSizeRule({"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"},
                      Product("adj_x", "adj_y"));
  kernels.AddSizeRule({"Einsum", "XlaEinsum"}, EinsumRule);
  kernels.AddSizeRule({"SelfAdjointEigV2"},
                      Factoring("compute_v", "*..->*.,*.."));
  kernels.AddSizeRule({"Svd"}, Factoring("compute_uv", "*..->*.,*..,*.."));
  kernels.AddSizeRule({"MatrixDiag", "MatrixDiagV2", "MatrixDiagV3"},
                      MatrixDiagRule);
  kernels.AddSizeRule(
      {"MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3"},
      MatrixDiagPartRule);
  kernels.AddSizeRule({"MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3"},
                      MatrixSetDiagRule);
}

}  // namespace hlopipe::size_rules
