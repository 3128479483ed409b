#include "compiler/tf2xla/dynamic_context.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/node_context.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

constexpr ElementType kSizeType = ElementType::kS32;
constexpr int64_t kMaxSize = std::numeric_limits<int32_t>::max();

XlaOp OperandOf(XlaOp op, int i) {
  return {op.builder(), op.instruction()->operand(i)};
}

// HLO's way to make a dimension static: it is set to its bound.
XlaOp AtBound(XlaOp array, int64_t dimension) {
  XlaBuilder* builder = array.builder();
  return builder->AddInstruction(
      Opcode::kSetDimensionSize,
      {array, IntConstant(builder, kSizeType, array.dim(dimension))},
      Properties::Of(builder->context(), field::kDimensions, Dims{dimension}),
      Shape::Array(builder->context(), array.type(), array.dims(), {},
                   array.shape().dynamic_mask() & ~(uint64_t{1} << dimension)));
}

}  // namespace

DimVector BoundsOf(absl::Span<const Size> sizes) {
  DimVector bounds;
  for (const Size& size : sizes) bounds.push_back(size.bound);
  return bounds;
}

std::string ToString(absl::Span<const Size> sizes) {
  const auto append = [](std::string* out, const Size& size) {
    absl::StrAppend(out, size.is_dynamic ? "<=" : "", size.bound);
  };
  return absl::StrCat("[", absl::StrJoin(sizes, ",", append), "]");
}

XlaOp Resized(XlaOp data, Dims dims) {
  if (data.dims() == dims) return data;
  if (data.rank() != dims.size()) {
    return data.builder()->ReportError(
        InvalidArgument(data.shape(), " should have rank ", dims.size()));
  }
  DimVector kept;
  PaddingConfig padding;
  for (int64_t d = 0; d < data.rank(); ++d) {
    kept.push_back(std::min(data.dim(d), dims[d]));
    padding.push_back({.high = dims[d] - kept.back()});
  }
  const XlaOp zero = Zero(data.builder(), data.type());
  return Pad(
      Slice(data, DimVector(data.rank(), 0), kept, DimVector(data.rank(), 1)),
      zero, padding);
}

XlaOp Pack(const PaddedArray& array) {
  XlaOp packed = Resized(array.data, BoundsOf(array.sizes));
  for (int64_t d = 0; d < array.rank(); ++d) {
    if (array.sizes[d].is_dynamic)
      packed = SetDimensionSize(packed, array.sizes[d].value, d);
  }
  return packed;
}

DynamicContext::DynamicContext(NodeContext& node)
    : SizeContext(node.region()), node_(node) {}

const KernelContext& DynamicContext::node() const { return node_; }

XlaBuilder* SizeContext::builder() const { return &region_.builder(); }

ValueRanges& SizeContext::ranges() const { return region_.ranges(); }

Size SizeContext::Fixed(int64_t size) const {
  if (size < 0 || size > kMaxSize) {
    return {builder()->ReportError(InvalidArgument(
        "the size ", size, " is out of range beside dynamic sizes"))};
  }
  return {IntConstant(builder(), kSizeType, size), size};
}

Size SizeContext::AtMost(XlaOp value, int64_t limit) const {
  if (!builder()->first_error().ok() || limit < 0) return Fixed(limit);
  if (value.type() != kSizeType && value.type() != ElementType::kS64)
    value = ConvertElementType(value, ElementType::kS64);
  const Range range = ranges().Of(value);
  const Size most = Fixed(std::clamp<double>(range.high, 0, limit));
  if (most.bound == 0 || range.low >= most.bound) return most;
  if (range.low < 0) value = Max(value, Zero(builder(), value.type()));
  if (range.high > most.bound)
    value = Min(value, IntConstant(builder(), value.type(), most.bound));
  return {ConvertElementType(value, kSizeType), most.bound,
          /*is_dynamic=*/true};
}

absl::StatusOr<Size> DynamicContext::Bounded(XlaOp value,
                                             std::string_view what) const {
  HLOPIPE_RETURN_IF_ERROR(builder()->first_error());
  const Range range = ranges().Of(value);
  if (range.high < 0)
    return InvalidArgument(what, " must not be negative, but is ", range.high);
  if (range.high <= kMaxSize) return AtMost(value, kMaxSize);
  const absl::Status source = node_.lowering().Evaluate(value).status();
  if (source.ok()) return InvalidArgument(what, " is too large");
  return InvalidArgument(what, " needs an upper bound at compile time, but it ",
                         source.message(),
                         "; give it one, as with tf.clip_by_value(n, 0, 100)");
}

bool SizeContext::AreEqual(const Size& a, const Size& b) const {
  if (!a.is_dynamic || !b.is_dynamic)
    return a.is_dynamic == b.is_dynamic && a.bound == b.bound;
  return builder()->first_error().ok() && ranges().AreEqual(a.value, b.value);
}

PaddedArray SizeContext::Unpack(XlaOp array) const {
  std::vector<XlaOp> values(array.rank());
  // What Pack has made needs no instructions to be taken apart.
  while (array.shape().is_dynamic() &&
         array.instruction()->is(Opcode::kSetDimensionSize)) {
    XlaOp& value = values[array.instruction()->dimensions()[0]];
    if (!value.valid()) value = region_.Capture(OperandOf(array, 1));
    array = OperandOf(array, 0);
  }
  const Shape shape = array.shape();
  const XlaOp captured = region_.Capture(array);
  PaddedArray unpacked = {captured};
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (shape.is_dynamic_dim(d) && builder()->first_error().ok()) {
      if (!values[d].valid()) values[d] = GetDimensionSize(captured, d);
      unpacked.data = AtBound(unpacked.data, d);
    }
    unpacked.sizes.push_back(values[d].valid() ? AtMost(values[d], shape.dim(d))
                                               : Fixed(shape.dim(d)));
  }
  unpacked.data = Resized(unpacked.data, BoundsOf(unpacked.sizes));
  return unpacked;
}

PaddedArray DynamicContext::Input(int i) const {
  const absl::StatusOr<XlaOp> array = node_.InputAs<XlaOp>(i, "an array");
  if (!array.ok()) return {builder()->ReportError(array.status())};
  return Unpack(*array);
}

bool DynamicContext::IsVariable(int i) const {
  return std::holds_alternative<Resource*>(node_.inputs()[i]);
}

absl::StatusOr<PaddedArray> DynamicContext::InputOrVariable(int i) const {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp array,
                           IsVariable(i) ? node_.ReadVariable(i)
                                         : node_.InputAs<XlaOp>(i, "an array"));
  return Unpack(array);
}

absl::Status DynamicContext::RefuseSize(int input, absl::Span<const Size> sizes,
                                        int64_t dimension) {
  return Unimplemented("the op cannot take a dynamic size in dimension ",
                       dimension, " of input ", input, ", ", ToString(sizes),
                       "; make it static, with tf.ensure_shape if it never "
                       "changes, or else with tf.pad");
}

void DynamicContext::SetOutput(int i, const PaddedArray& array) const {
  node_.SetOutput(i, Pack(array));
}

absl::Status DynamicContext::Return(const PaddedArray& output) const {
  return node_.Return(Pack(output));
}

absl::StatusOr<std::vector<XlaOp>> DynamicContext::RunKernel(
    Replacements replacements) const {
  HLOPIPE_RETURN_IF_ERROR(builder()->first_error());
  Values inputs(node_.inputs().begin(), node_.inputs().end());
  for (const auto& [i, array] : replacements) {
    if (i == std::ssize(inputs)) inputs.emplace_back();
    inputs[i] = array;
  }
  HLOPIPE_RETURN_IF_ERROR(node_.RunKernelOn(inputs));
  std::vector<XlaOp> outputs;
  for (const Value& output : node_.outputs()) {
    // An op on references gives one back, which stays the node's output.
    if (const auto* array = std::get_if<XlaOp>(&output))
      outputs.push_back(node_.region().Capture(*array));
  }
  return outputs;
}

void DynamicContext::NoteAxes(XlaOp list, std::vector<XlaOp> has_axis) const {
  node_.lowering().memo().axes[list.instruction()] = std::move(has_axis);
}

std::vector<XlaOp> DynamicContext::NotedAxes(int i) const {
  const auto* list = std::get_if<XlaOp>(&node_.inputs()[i]);
  const auto& noted = node_.lowering().memo().axes;
  const auto found =
      list != nullptr ? noted.find(list->instruction()) : noted.end();
  if (found == noted.end()) return {};
  std::vector<XlaOp> has_axis;
  for (const XlaOp flag : found->second)
    has_axis.push_back(node_.region().Capture(flag));
  return has_axis;
}

}  // namespace hlopipe::internal
