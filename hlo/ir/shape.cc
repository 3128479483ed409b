#include "hlo/ir/shape.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/container/fixed_array.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/notation.h"

namespace hlopipe {
namespace {

int64_t CountWithUnboundedAsOne(Dims dims) {
  DimVector bounded(dims.begin(), dims.end());
  absl::c_replace(bounded, kUnboundedSize, int64_t{1});
  return CheckedElementCount(bounded);
}

void Append(Shape shape, bool with_layout, std::string& out) {
  if (shape.is_tuple() || shape.type() == ElementType::kBuffer) {
    out += shape.is_tuple() ? "(" : "b(";
    for (size_t i = 0; i < shape.elements().size(); ++i) {
      if (i > 0) out += ", ";
      if (with_layout && i > 0 && i % 5 == 0)
        absl::StrAppend(&out, "/*index=", i, "*/");
      Append(shape.element(i), with_layout, out);
    }
    out += ')';
    return;
  }
  absl::StrAppend(&out, Name(shape.type()), "[");
  for (int64_t i = 0; i < shape.rank(); ++i) {
    if (i > 0) out += ',';
    if (shape.dim(i) == kUnboundedSize) {
      out += '?';
    } else {
      absl::StrAppend(&out, i < kMaxRank && shape.is_dynamic_dim(i) ? "<=" : "",
                      shape.dim(i));
    }
  }
  out += ']';
  const Layout layout = shape.layout();
  if (with_layout && (shape.rank() > 0 || layout.details != nullptr)) {
    absl::StrAppend(&out, "{", absl::StrJoin(layout.minor_to_major, ","));
    if (layout.details != nullptr) {
      out += ':';
      AppendLayoutDetails(*layout.details, out);
    }
    out += '}';
  }
}

}  // namespace

template <typename T>
Shape Shape::Intern(const Record& record, absl::Span<const T> first,
                    absl::Span<const T> second) {
  static_assert(sizeof(T) == sizeof(uint64_t) &&
                std::has_unique_object_representations_v<Record>);
  constexpr size_t kRecordWords = sizeof(Record) / sizeof(uint64_t);
  absl::FixedArray<uint64_t> words(kRecordWords + first.size() + second.size());
  std::memcpy(words.data(), &record, sizeof(Record));
  uint64_t* next = words.data() + kRecordWords;
  for (T value : first) *next++ = std::bit_cast<uint64_t>(value);
  for (T value : second) *next++ = std::bit_cast<uint64_t>(value);
  return Shape(reinterpret_cast<const Record*>(
      record.context->InternArray<uint64_t>(words).data()));
}

Shape Shape::Array(Context& context, ElementType type, Dims dims,
                   const Layout& layout, uint64_t dynamic_mask) {
  DimVector order(dims.size());
  std::iota(order.rbegin(), order.rend(), 0);
  for (size_t i = 0; i < std::min<size_t>(dims.size(), kMaxRank); ++i) {
    if (dims[i] == kUnboundedSize) dynamic_mask |= uint64_t{1} << i;
  }
  Record record = {.context = &context,
                   .dynamic_mask = dynamic_mask,
                   .rank = static_cast<uint32_t>(dims.size()),
                   .type = type};
  record.count = dynamic_mask == 0 ? CheckedElementCount(dims)
                                   : CountWithUnboundedAsOne(dims);
  const bool rankless =
      type == ElementType::kToken || type == ElementType::kOpaque;
  record.valid = record.count >= 0 && dims.size() <= kMaxRank &&
                 (IsArrayType(type) || (rankless && dims.empty()));
  record.count = std::max<int64_t>(record.count, 0);
  context.has_empty_arrays_ |= record.count == 0;
  const Shape row_major = Intern<int64_t>(record, dims, order);
  const bool reordered =
      !layout.minor_to_major.empty() && layout.minor_to_major != order;
  if (layout.details != nullptr) {
    record.layout_details = context.InternRecord(*layout.details);
    record.valid &= layout.details->Validate().ok();
  }
  if (!reordered && record.layout_details == nullptr) return row_major;

  if (reordered) {
    record.valid &= layout.minor_to_major.size() == dims.size() &&
                    IsPermutation(layout.minor_to_major);
    order.assign(layout.minor_to_major.begin(), layout.minor_to_major.end());
    order.resize(dims.size());
  }
  record.with_default_layout = row_major.record_;
  return Intern<int64_t>(record, dims, order);
}

Shape Shape::Aggregate(Context& context, ElementType type,
                       absl::Span<const Shape> elements) {
  Record record = {.context = &context,
                   .num_elements = static_cast<uint32_t>(elements.size()),
                   .depth = 1,
                   .type = type,
                   .valid = true};
  bool has_layout = false;
  for (Shape element : elements) {
    record.dynamic_mask |= element.is_dynamic();
    record.count =
        std::min(record.count + element.leaf_count(), kMaxTupleLeaves + 1);
    record.depth = std::max(record.depth, element.record_->depth + 1);
    record.valid &= element.record_->valid;
    has_layout |= !element.has_default_layout();
  }
  record.valid &=
      record.depth <= kMaxTupleDepth && record.count <= kMaxTupleLeaves;
  if (has_layout) {
    absl::FixedArray<Shape> plain(elements.size());
    absl::c_transform(elements, plain.begin(), [](Shape element) {
      return element.WithDefaultLayout();
    });
    record.with_default_layout = Aggregate(context, type, plain).record_;
  }
  return Intern<Shape>(record, elements, {});
}

Shape Shape::Tuple(Context& context, absl::Span<const Shape> elements) {
  return Aggregate(context, ElementType::kTuple, elements);
}

Shape Shape::Buffer(Shape array) {
  return Aggregate(array.context(), ElementType::kBuffer, {array});
}

absl::Status Shape::Fault() const {
  if (record_->depth > kMaxTupleDepth)
    return ResourceExhausted("tuples are nested deeper than the limit of ",
                             kMaxTupleDepth);
  if (leaf_count() > kMaxTupleLeaves)
    return ResourceExhausted("a tuple holds more than the limit of ",
                             kMaxTupleLeaves, " arrays");
  for (Shape element : elements()) HLOPIPE_RETURN_IF_ERROR(element.Validate());
  if (rank() > kMaxRank)
    return ResourceExhausted("rank ", rank(), " is above the limit of ",
                             kMaxRank);
  if (!is_array())
    return InvalidArgument(
        *this, " is not a shape: arrays have no elements of type ", type());
  if (absl::c_any_of(dims(), [](int64_t size) {
        return size < 0 && size != kUnboundedSize;
      })) {
    return InvalidArgument(*this, " has a dimension of negative size");
  }
  if (CountWithUnboundedAsOne(dims()) < 0)
    return ResourceExhausted(*this, " has more elements than the limit of ",
                             kMaxElementCount);
  HLOPIPE_RETURN_IF_ERROR(WithContext(layout_details().Validate(),
                                      absl::StrCat("the layout of ", *this)));
  return InvalidArgument("the layout of ", *this, " must name each of its ",
                         rank(), " dimensions once");
}

int64_t Shape::ByteSize() const {
  int64_t size = element_count() * ByteWidth(type());
  for (Shape element : elements()) {
    if (__builtin_add_overflow(size, element.ByteSize(), &size))
      return std::numeric_limits<int64_t>::max();
  }
  return size;
}

Shape Shape::At(Dims path) const {
  Shape shape = *this;
  for (const int64_t i : path) {
    if (!shape.is_tuple() || i < 0 || i >= std::ssize(shape.elements()))
      return {};
    shape = shape.element(i);
  }
  return shape;
}

Shape Shape::WithLayout(const Layout& layout) const {
  return Array(context(), type(), dims(), layout, dynamic_mask());
}

Shape Shape::WithElementType(ElementType new_type) const {
  if (new_type == type()) return *this;
  // Tiles and element sizes are tied to the old type.
  return Array(context(), new_type, dims(), {minor_to_major()}, dynamic_mask());
}

std::string Shape::ToString() const {
  if (record_ == nullptr) return "(no shape)";
  if (record_->depth > kMaxTupleDepth || leaf_count() > kMaxTupleLeaves)
    return "(...)";
  std::string text;
  Append(*this, /*with_layout=*/false, text);
  return text;
}

void Shape::AppendWithLayout(std::string& out) const {
  Append(*this, /*with_layout=*/true, out);
}

int64_t CheckedElementCount(Dims dims) {
  int64_t product = 1;
  bool empty = false;
  for (int64_t size : dims) {
    empty |= size == 0;
    if (size < 0 ||
        __builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product) ||
        product > kMaxElementCount)
      return -1;
  }
  return empty ? 0 : product;
}

DimVector Sequence(int64_t count, int64_t first) {
  DimVector sequence(count);
  absl::c_iota(sequence, first);
  return sequence;
}

bool IsPermutation(Dims order) {
  absl::FixedArray<bool> seen(order.size(), false);
  for (int64_t i : order) {
    if (i < 0 || i >= std::ssize(order) || std::exchange(seen[i], true))
      return false;
  }
  return true;
}

DimVector Pick(Dims values, Dims indices) {
  DimVector picked;
  for (int64_t i : indices) picked.push_back(values[i]);
  return picked;
}

DimVector InversePermutation(Dims permutation) {
  DimVector inverse(permutation.size());
  for (size_t i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = i;
  return inverse;
}

DimVector OtherDims(int64_t rank, Dims excluded, Dims also_excluded) {
  DimVector others;
  for (int64_t i = 0; i < rank; ++i) {
    if (!absl::c_linear_search(excluded, i) &&
        !absl::c_linear_search(also_excluded, i))
      others.push_back(i);
  }
  return others;
}

}  // namespace hlopipe
