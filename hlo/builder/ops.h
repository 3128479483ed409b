// The operations of XlaBuilder, with XLA's names and order of arguments.
//
//     XlaOp logits = Add(Dot(x, weights), bias, /*broadcast_dimensions=*/{1});
//
// None fails or crashes: a bad argument becomes the builder's first error.
// Where XLA takes a protocol buffer, these take a plain struct with the same
// fields. An operation that would change nothing may return its operand.

#ifndef HLOPIPE_HLO_BUILDER_OPS_H_
#define HLOPIPE_HLO_BUILDER_OPS_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// --- Sources.

XlaOp Parameter(XlaBuilder* builder, int64_t number, Shape shape,
                std::string_view name = {});
// Shares the literal's elements. If all are equal, it broadcasts one.
XlaOp ConstantLiteral(XlaBuilder* builder, const Literal& literal);
template <typename T>
XlaOp ConstantR0(XlaBuilder* builder, T value) {
  return ConstantLiteral(builder, Literal::Scalar<T>(value));
}
template <typename T>
XlaOp ConstantR1(XlaBuilder* builder, absl::Span<const T> values) {
  return ConstantLiteral(builder, Literal::Vector<T>(values));
}
XlaOp Iota(XlaBuilder* builder, Shape shape, int64_t iota_dimension);
XlaOp Iota(XlaBuilder* builder, ElementType type, int64_t size);

// --- Elementwise, of one operand.

XlaOp Abs(XlaOp x);
XlaOp Cbrt(XlaOp x);
XlaOp Ceil(XlaOp x);
XlaOp Clz(XlaOp x);
XlaOp Conj(XlaOp x);
XlaOp Cos(XlaOp x);
XlaOp Erf(XlaOp x);
XlaOp Exp(XlaOp x);
XlaOp Expm1(XlaOp x);
XlaOp Floor(XlaOp x);
XlaOp Imag(XlaOp x);
XlaOp IsFinite(XlaOp x);
XlaOp Log(XlaOp x);
XlaOp Log1p(XlaOp x);
XlaOp Logistic(XlaOp x);
XlaOp Neg(XlaOp x);
XlaOp Not(XlaOp x);
XlaOp PopulationCount(XlaOp x);
XlaOp Real(XlaOp x);
XlaOp Round(XlaOp x);  // Halves go away from zero.
XlaOp RoundNearestEven(XlaOp x);
XlaOp Rsqrt(XlaOp x);
XlaOp Sign(XlaOp x);
XlaOp Sin(XlaOp x);
XlaOp Sqrt(XlaOp x);
XlaOp Tan(XlaOp x);
XlaOp Tanh(XlaOp x);
// These are opcodes only of recent versions of XLA.
XlaOp Acos(XlaOp x);
XlaOp Acosh(XlaOp x);
XlaOp Asin(XlaOp x);
XlaOp Asinh(XlaOp x);
XlaOp Atanh(XlaOp x);
XlaOp Cosh(XlaOp x);
XlaOp Sinh(XlaOp x);

XlaOp ConvertElementType(XlaOp operand, ElementType type);
XlaOp BitcastConvertType(XlaOp operand, ElementType type);
XlaOp StochasticConvertType(XlaOp operand, XlaOp random, ElementType type);
XlaOp ReducePrecision(XlaOp operand, int exponent_bits, int mantissa_bits);

// --- Elementwise, of several operands.
//
// A scalar is broadcast, and so is a dimension of size 1. Operands of other
// unequal ranks need `broadcast_dimensions`: for each dimension of the lower
// rank, the one of the higher rank that it matches.

XlaOp Add(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp And(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Atan2(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Complex(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Div(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Max(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Min(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Mul(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Or(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Pow(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Rem(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp ShiftLeft(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp ShiftRightArithmetic(XlaOp lhs, XlaOp rhs,
                           Dims broadcast_dimensions = {});
XlaOp ShiftRightLogical(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Sub(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Xor(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});

XlaOp Compare(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions,
              Direction direction,
              ComparisonType type = ComparisonType::kDefault);
XlaOp Compare(XlaOp lhs, XlaOp rhs, Direction direction);
XlaOp Eq(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Ne(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Ge(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Gt(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Le(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp Lt(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
// Floats by -NaN < -inf < -0 < 0 < inf < NaN; other types as usual.
XlaOp EqTotalOrder(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp NeTotalOrder(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp GeTotalOrder(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp GtTotalOrder(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp LeTotalOrder(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});
XlaOp LtTotalOrder(XlaOp lhs, XlaOp rhs, Dims broadcast_dimensions = {});

// These broadcast scalars only.
XlaOp Select(XlaOp predicate, XlaOp on_true, XlaOp on_false);
XlaOp Clamp(XlaOp min, XlaOp operand, XlaOp max);

inline XlaOp operator-(XlaOp x) { return Neg(x); }
inline XlaOp operator~(XlaOp x) { return Not(x); }
inline XlaOp operator+(XlaOp x, XlaOp y) { return Add(x, y); }
inline XlaOp operator-(XlaOp x, XlaOp y) { return Sub(x, y); }
inline XlaOp operator*(XlaOp x, XlaOp y) { return Mul(x, y); }
inline XlaOp operator/(XlaOp x, XlaOp y) { return Div(x, y); }
inline XlaOp operator%(XlaOp x, XlaOp y) { return Rem(x, y); }
inline XlaOp operator&(XlaOp x, XlaOp y) { return And(x, y); }
inline XlaOp operator|(XlaOp x, XlaOp y) { return Or(x, y); }
inline XlaOp operator^(XlaOp x, XlaOp y) { return Xor(x, y); }
inline XlaOp operator<<(XlaOp x, XlaOp y) { return ShiftLeft(x, y); }
// Arithmetic for a signed `x`, and otherwise logical.
XlaOp operator>>(XlaOp x, XlaOp y);

// --- Moving data.

// Adds dimensions in front.
XlaOp Broadcast(XlaOp operand, Dims broadcast_sizes);
// Dimension i becomes broadcast_dimensions[i], and may grow if its size is 1.
XlaOp BroadcastInDim(XlaOp operand, Dims out_dim_size,
                     Dims broadcast_dimensions);
XlaOp Reshape(XlaOp operand, Dims new_sizes);
XlaOp Reshape(Shape shape, XlaOp operand);
// Makes one dimension of consecutive ones.
XlaOp Collapse(XlaOp operand, Dims dimensions);
XlaOp Transpose(XlaOp operand, Dims permutation);
XlaOp Rev(XlaOp operand, Dims dimensions);
XlaOp Copy(XlaOp operand);
XlaOp Slice(XlaOp operand, Dims start_indices, Dims limit_indices,
            Dims strides);
XlaOp SliceInDim(XlaOp operand, int64_t start_index, int64_t limit_index,
                 int64_t stride, int64_t dimno);
XlaOp DynamicSlice(XlaOp operand, XlaOps start_indices, Dims slice_sizes);
XlaOp DynamicUpdateSlice(XlaOp operand, XlaOp update, XlaOps start_indices);
XlaOp ConcatInDim(XlaBuilder* builder, XlaOps operands, int64_t dimension);

using PaddingConfig = absl::InlinedVector<PaddingDim, 6>;
XlaOp Pad(XlaOp operand, XlaOp padding_value,
          absl::Span<const PaddingDim> padding_config);
XlaOp PadInDim(XlaOp operand, XlaOp padding_value, int64_t dimno,
               int64_t pad_low, int64_t pad_high);

struct GatherDimensionNumbers {
  DimVector offset_dims;
  DimVector collapsed_slice_dims;
  DimVector start_index_map;
  int64_t index_vector_dim = 0;
  DimVector operand_batching_dims;
  DimVector start_indices_batching_dims;
};
XlaOp Gather(XlaOp input, XlaOp start_indices,
             const GatherDimensionNumbers& numbers, Dims slice_sizes,
             bool indices_are_sorted = false);

struct ScatterDimensionNumbers {
  DimVector update_window_dims;
  DimVector inserted_window_dims;
  DimVector scatter_dims_to_operand_dims;
  int64_t index_vector_dim = 0;
  DimVector input_batching_dims;
  DimVector scatter_indices_batching_dims;
};
XlaOp Scatter(XlaOp input, XlaOp scatter_indices, XlaOp updates,
              const XlaComputation& update_computation,
              const ScatterDimensionNumbers& numbers,
              bool indices_are_sorted = false, bool unique_indices = false);
XlaOp Scatter(XlaOps inputs, XlaOp scatter_indices, XlaOps updates,
              const XlaComputation& update_computation,
              const ScatterDimensionNumbers& numbers,
              bool indices_are_sorted = false, bool unique_indices = false);

XlaOp Tuple(XlaBuilder* builder, XlaOps elements);
XlaOp GetTupleElement(XlaOp tuple, int64_t index);

XlaOp GetDimensionSize(XlaOp operand, int64_t dimension);
XlaOp SetDimensionSize(XlaOp operand, XlaOp size, int64_t dimension);
XlaOp DynamicReshape(XlaOp operand, XlaOps dim_sizes, Dims new_size_bounds,
                     const std::vector<bool>& dims_are_dynamic);

// --- Dots and convolutions.

// The precision of each operand, or empty for the default.
using PrecisionConfig = absl::Span<const Precision>;

struct DotDimensionNumbers {
  DimVector lhs_contracting_dimensions;
  DimVector rhs_contracting_dimensions;
  DimVector lhs_batch_dimensions;
  DimVector rhs_batch_dimensions;
};
// Multiplies vectors and matrices; DotGeneral takes any rank.
XlaOp Dot(XlaOp lhs, XlaOp rhs, PrecisionConfig precision = {},
          std::optional<ElementType> preferred_element_type = std::nullopt);
XlaOp DotGeneral(
    XlaOp lhs, XlaOp rhs, const DotDimensionNumbers& numbers,
    PrecisionConfig precision = {},
    std::optional<ElementType> preferred_element_type = std::nullopt);

enum class Padding { kSame, kValid };
// The low and the high padding of each dimension.
using PaddingPairs = absl::Span<const std::pair<int64_t, int64_t>>;
// The low and high padding that `padding` stands for. Empty if the lists differ
// in length or a stride is not positive.
std::vector<std::pair<int64_t, int64_t>> MakePadding(Dims input_dimensions,
                                                     Dims window_dimensions,
                                                     Dims window_strides,
                                                     Padding padding);

struct ConvolutionDimensionNumbers {
  int64_t input_batch_dimension = 0;
  int64_t input_feature_dimension = 1;
  DimVector input_spatial_dimensions;
  int64_t kernel_output_feature_dimension = 0;
  int64_t kernel_input_feature_dimension = 1;
  DimVector kernel_spatial_dimensions;
  int64_t output_batch_dimension = 0;
  int64_t output_feature_dimension = 1;
  DimVector output_spatial_dimensions;
};
// Batch, feature, then the spatial dimensions; output feature first in the
// kernel.
ConvolutionDimensionNumbers CreateDefaultConvDimensionNumbers(
    int64_t num_spatial_dims = 2);

// Empty strides, padding, dilations or reversals mean none.
XlaOp Conv(XlaOp lhs, XlaOp rhs, Dims window_strides, Padding padding,
           int64_t feature_group_count = 1, int64_t batch_group_count = 1);
XlaOp ConvWithGeneralPadding(XlaOp lhs, XlaOp rhs, Dims window_strides,
                             PaddingPairs padding,
                             int64_t feature_group_count = 1,
                             int64_t batch_group_count = 1);
XlaOp ConvWithGeneralDimensions(XlaOp lhs, XlaOp rhs, Dims window_strides,
                                Padding padding,
                                const ConvolutionDimensionNumbers& numbers,
                                int64_t feature_group_count = 1,
                                int64_t batch_group_count = 1);
XlaOp ConvGeneral(XlaOp lhs, XlaOp rhs, Dims window_strides,
                  PaddingPairs padding,
                  const ConvolutionDimensionNumbers& numbers,
                  int64_t feature_group_count = 1,
                  int64_t batch_group_count = 1);
XlaOp ConvGeneralDilated(
    XlaOp lhs, XlaOp rhs, Dims window_strides, PaddingPairs padding,
    Dims lhs_dilation, Dims rhs_dilation,
    const ConvolutionDimensionNumbers& numbers, int64_t feature_group_count = 1,
    int64_t batch_group_count = 1, PrecisionConfig precision = {},
    std::optional<ElementType> preferred_element_type = std::nullopt,
    const std::vector<bool>& window_reversal = {});

// --- Reductions and windows.

XlaOp Reduce(XlaOp operand, XlaOp init_value, const XlaComputation& computation,
             Dims dimensions_to_reduce);
XlaOp Reduce(XlaBuilder* builder, XlaOps operands, XlaOps init_values,
             const XlaComputation& computation, Dims dimensions_to_reduce);
XlaOp ReduceAll(XlaOp operand, XlaOp init_value,
                const XlaComputation& computation);
XlaOp ReduceWindow(XlaOp operand, XlaOp init_value,
                   const XlaComputation& computation, Dims window_dimensions,
                   Dims window_strides, Padding padding);
XlaOp ReduceWindowWithGeneralPadding(XlaOp operand, XlaOp init_value,
                                     const XlaComputation& computation,
                                     Dims window_dimensions,
                                     Dims window_strides, Dims base_dilations,
                                     Dims window_dilations,
                                     PaddingPairs padding);
XlaOp ReduceWindowWithGeneralPadding(XlaOps operands, XlaOps init_values,
                                     const XlaComputation& computation,
                                     Dims window_dimensions,
                                     Dims window_strides, Dims base_dilations,
                                     Dims window_dilations,
                                     PaddingPairs padding);
XlaOp SelectAndScatter(XlaOp operand, const XlaComputation& select,
                       Dims window_dimensions, Dims window_strides,
                       Padding padding, XlaOp source, XlaOp init_value,
                       const XlaComputation& scatter);
XlaOp SelectAndScatterWithGeneralPadding(
    XlaOp operand, const XlaComputation& select, Dims window_dimensions,
    Dims window_strides, PaddingPairs padding, XlaOp source, XlaOp init_value,
    const XlaComputation& scatter);

// --- Other mathematics.

XlaOp BatchNormTraining(XlaOp operand, XlaOp scale, XlaOp offset, float epsilon,
                        int64_t feature_index);
XlaOp BatchNormInference(XlaOp operand, XlaOp scale, XlaOp offset, XlaOp mean,
                         XlaOp variance, float epsilon, int64_t feature_index);
XlaOp BatchNormGrad(XlaOp operand, XlaOp scale, XlaOp batch_mean,
                    XlaOp batch_var, XlaOp grad_output, float epsilon,
                    int64_t feature_index);
XlaOp Fft(XlaOp operand, FftType fft_type, Dims fft_length);
XlaOp Cholesky(XlaOp a, bool lower);
XlaOp TriangularSolve(XlaOp a, XlaOp b, bool left_side, bool lower,
                      bool unit_diagonal, TransposeKind transpose_a);
// Dimension -1 is the last.
XlaOp Sort(XlaOps operands, const XlaComputation& comparator,
           int64_t dimension = -1, bool is_stable = false);
// A tuple of the values and their indices.
XlaOp TopK(XlaOp operand, int64_t k, bool largest = true);
XlaOp RngUniform(XlaOp a, XlaOp b, Shape shape);
XlaOp RngNormal(XlaOp mu, XlaOp sigma, Shape shape);
// A tuple of the new state and bits of that shape.
XlaOp RngBitGenerator(RngAlgorithm algorithm, XlaOp initial_state, Shape shape);

// --- Calls and control flow.

XlaOp Call(XlaBuilder* builder, const XlaComputation& computation,
           XlaOps operands);
XlaOp Map(XlaBuilder* builder, XlaOps operands,
          const XlaComputation& computation, Dims dimensions);
XlaOp While(const XlaComputation& condition, const XlaComputation& body,
            XlaOp init);
XlaOp Conditional(XlaOp predicate, XlaOp true_operand,
                  const XlaComputation& true_computation, XlaOp false_operand,
                  const XlaComputation& false_computation);
// An index out of range picks the last branch.
XlaOp Conditional(XlaOp branch_index,
                  absl::Span<const XlaComputation* const> branch_computations,
                  XlaOps branch_operands);
XlaOp CustomCall(XlaBuilder* builder, std::string_view call_target_name,
                 XlaOps operands, Shape shape, std::string_view opaque = {},
                 bool has_side_effect = false);

// --- Order and effects.

XlaOp OptimizationBarrier(XlaOp operand);
XlaOp CreateToken(XlaBuilder* builder);
XlaOp AfterAll(XlaBuilder* builder, XlaOps tokens);
// A tuple of the data and a token.
XlaOp InfeedWithToken(XlaOp token, Shape shape, std::string_view config = {});
XlaOp OutfeedWithToken(XlaOp operand, XlaOp token, Shape shape_with_layout,
                       std::string_view outfeed_config = {});
XlaOp ReplicaId(XlaBuilder* builder);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BUILDER_OPS_H_
