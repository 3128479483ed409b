#include "hlo/stablehlo/types.h"

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {
namespace {

using Kind = mir::Type::Kind;

constexpr std::string_view kBufferType = "memref";
// Types share their parts, so a few bytes can stand for a huge tuple.
constexpr int64_t kMaxTupleParts = int64_t{1} << 20;

void AppendLeafShapes(Shape shape, ShapeList& leaves) {
  if (!shape.is_tuple()) return leaves.push_back(shape);
  for (const Shape element : shape.elements())
    AppendLeafShapes(element, leaves);
}

}  // namespace

ShapeList LeafShapes(Shape shape) {
  ShapeList leaves;
  AppendLeafShapes(shape, leaves);
  return leaves;
}

Shape OneOrTuple(Context& context, absl::Span<const Shape> shapes) {
  return shapes.size() == 1 ? shapes[0] : Shape::Tuple(context, shapes);
}

bool IsUnbounded(Shape shape) {
  return shape.is_dynamic() &&
         (absl::c_linear_search(shape.dims(), kUnboundedSize) ||
          absl::c_any_of(shape.elements(), IsUnbounded));
}

Shape Refined(Shape declared, Shape actual) {
  if (!IsUnbounded(declared) || declared.rank() != actual.rank() ||
      declared.elements().size() != actual.elements().size())
    return declared;
  if (declared.is_tuple()) {
    ShapeList elements;
    for (const Shape element : declared.elements())
      elements.push_back(Refined(element, actual.elements()[elements.size()]));
    return Shape::Tuple(declared.context(), elements);
  }
  if (!declared.is_array()) return declared;
  DimVector dims(declared.dims().begin(), declared.dims().end());
  uint64_t mask = declared.dynamic_mask();
  for (int64_t d = 0; d < declared.rank(); ++d) {
    if (dims[d] != kUnboundedSize) continue;
    dims[d] = actual.dim(d);
    if (!actual.is_dynamic_dim(d)) mask &= ~(uint64_t{1} << d);
  }
  return Shape::Array(declared.context(), declared.type(), dims, {}, mask);
}

bool Fits(Shape a, Shape b, Floats floats) {
  if (Compatible(a, b)) return true;
  const auto sizes_fit = [](int64_t x, int64_t y) {
    return x == y || x == kUnboundedSize || y == kUnboundedSize;
  };
  return (a.type() == b.type() || (floats == Floats::kAnyPrecision &&
                                   IsFloat(a.type()) && IsFloat(b.type()))) &&
         absl::c_equal(a.dims(), b.dims(), sizes_fit) &&
         absl::c_equal(a.elements(), b.elements(),
                       [&](Shape x, Shape y) { return Fits(x, y, floats); });
}

// --- Shapes to types.

const mir::Type* TypeWriter::Of(Shape shape) {
  if (const auto found = known_.find(shape); found != known_.end())
    return found->second;
  const mir::Type* type = Convert(shape);
  known_.emplace(shape, type);
  return type;
}

TypeList TypeWriter::OfLeaves(Shape shape) {
  TypeList types;
  for (const Shape leaf : LeafShapes(shape)) types.push_back(Of(leaf));
  return types;
}

const mir::Type* TypeWriter::Tuple(TypeSpan elements) {
  return tree_.Intern({.kind = Kind::kTuple, .parts = elements});
}

const mir::Type* TypeWriter::Function(TypeSpan inputs, TypeSpan results) {
  TypeList parts(inputs.begin(), inputs.end());
  parts.insert(parts.end(), results.begin(), results.end());
  return tree_.Intern({.kind = Kind::kFunction,
                       .num_inputs = static_cast<uint32_t>(inputs.size()),
                       .parts = parts});
}

const mir::Type* TypeWriter::Wrapping(std::string_view name, TypeSpan parts) {
  return tree_.Intern({.kind = Kind::kOther, .parts = parts, .name = name});
}

const mir::Type* TypeWriter::Convert(Shape shape) {
  if (shape.is_array()) return ConvertArray(shape);
  if (shape.is_token()) return tree_.Intern({.kind = Kind::kToken});
  TypeList elements;
  for (const Shape element : shape.elements()) {
    elements.push_back(Of(element));
    if (elements.back() == nullptr) return nullptr;
  }
  if (shape.is_tuple()) return Tuple(elements);
  if (shape.type() != ElementType::kBuffer) return nullptr;
  return tree_.Intern({.kind = Kind::kOther,
                       .parts = elements[0]->parts,
                       .dims = elements[0]->dims,
                       .name = kBufferType});
}

const mir::Type* TypeWriter::ConvertArray(Shape shape) {
  // i1 is taken by pred.
  if (shape.type() == ElementType::kS1 || shape.type() == ElementType::kU1)
    return nullptr;
  DimVector sizes(shape.dims().begin(), shape.dims().end());
  DimVector bounds;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (!shape.is_dynamic_dim(d)) continue;
    sizes[d] = mir::kDynamic;
    if (shape.dim(d) == kUnboundedSize) continue;
    bounds.resize(sizes.size(), mir::kDynamic);
    bounds[d] = shape.dim(d);
  }
  return tree_.TensorOf(tree_.Element(shape.type()), sizes, bounds);
}

// --- Types to shapes.

absl::StatusOr<Shape> TypeReader::ConvertAndKeep(const mir::Type* type) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, Convert(*type));
  HLOPIPE_RETURN_IF_ERROR(shape.Validate());
  return known_[type->id] = shape;
}

absl::StatusOr<Shape> TypeReader::Convert(const mir::Type& type) {
  if (type.kind == Kind::kTensor) return ConvertTensor(type);
  if (type.kind == Kind::kToken) return Shape::Token(context_);
  if (type.kind == Kind::kIndex)
    return Shape::Scalar(context_, ElementType::kS64);
  if (type.kind == Kind::kElement) return Shape::Scalar(context_, type.element);
  if (type.kind == Kind::kTuple || type.name == kBundleType)
    return ConvertTuple(type);
  if (type.name == kFutureType && type.parts.size() == 1)
    return Of(type.parts[0]);
  if (type.name == kBufferType && type.parts.size() == 1) {
    HLOPIPE_ASSIGN_OR_RETURN(const Shape array, ConvertTensor(type));
    return Shape::Buffer(array);
  }
  if (type.kind == Kind::kUnrankedTensor)
    return Unimplemented("HLO has no shape for a tensor without a rank");
  return Unimplemented(
      "HLO has no shape for ",
      type.name.empty() ? "a value that is not a tensor" : type.name);
}

absl::StatusOr<Shape> TypeReader::ConvertTuple(const mir::Type& type) {
  ShapeList elements;
  int64_t parts = 0;
  for (const mir::Type* part : type.parts) {
    HLOPIPE_ASSIGN_OR_RETURN(elements.emplace_back(), Of(part));
    parts += 1 + tuple_parts_[part];
  }
  if (parts > kMaxTupleParts)
    return ResourceExhausted("a tuple has more than ", kMaxTupleParts,
                             " parts");
  tuple_parts_[&type] = parts;
  return Shape::Tuple(context_, elements);
}

absl::StatusOr<Shape> TypeReader::ConvertTensor(const mir::Type& type) {
  const mir::Type& element =
      IsQuantized(*type.parts[0]) ? *type.parts[0]->parts[0] : *type.parts[0];
  if (element.kind != Kind::kElement && element.kind != Kind::kIndex)
    return Unimplemented(
        "HLO has no elements of the type ",
        element.name.empty() ? "of this tensor" : element.name);
  if (type.dims.size() > kMaxRank)
    return ResourceExhausted("a tensor has more than ", kMaxRank,
                             " dimensions");
  DimVector dims(type.dims.begin(), type.dims.end());
  uint64_t mask = 0;
  for (size_t d = 0; d < dims.size(); ++d) {
    if (dims[d] != mir::kDynamic) continue;
    mask |= uint64_t{1} << d;
    const bool is_bounded =
        !type.bounds.empty() && type.bounds[d] != mir::kDynamic;
    dims[d] = is_bounded ? type.bounds[d] : kUnboundedSize;
  }
  return Shape::Array(
      context_,
      element.kind == Kind::kIndex ? ElementType::kS64 : element.element, dims,
      {}, mask);
}

}  // namespace hlopipe::stablehlo_internal
