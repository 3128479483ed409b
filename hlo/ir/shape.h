// The type of a value: an array with a layout, a tuple, or a token.
//
//     Shape matrix = Shape::Array(context, ElementType::kF32, {2, 3});
//     Shape mask = matrix.WithElementType(ElementType::kPred);
//
// A Shape is a one-word handle into a Context, and lives as long as that.
// `==` compares layouts too; `Compatible` ignores them.

#ifndef HLOPIPE_HLO_IR_SHAPE_H_
#define HLOPIPE_HLO_IR_SHAPE_H_

#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/layout_details.h"

namespace hlopipe {

// Sizes of dimensions, or their numbers.
using Dims = absl::Span<const int64_t>;
using DimVector = absl::InlinedVector<int64_t, 6>;

// The size of a dimension that is written `?`.
inline constexpr int64_t kUnboundedSize = std::numeric_limits<int64_t>::min();

// How an array lies in memory. The default is row-major. A view: a shape keeps
// a copy of what it points to.
struct Layout {
  Dims minor_to_major;  // Empty for row-major.
  // Tiles, memory space and the like; null if there are none. Those that the
  // shapes of one context give are equal exactly if the pointers are.
  const LayoutDetails* details = nullptr;
};

class Shape {
 public:
  // The null shape. It may only be compared and tested.
  Shape() = default;

  // These accept anything; `Validate` tells whether the result is sound. Bit i
  // of `dynamic_mask` says that dims[i] is only an upper bound.
  static Shape Array(Context& context, ElementType type, Dims dims,
                     const Layout& layout = {}, uint64_t dynamic_mask = 0);
  static Shape Scalar(Context& context, ElementType type) {
    return Array(context, type, {});
  }
  static Shape Token(Context& context) {
    return Scalar(context, ElementType::kToken);
  }
  static Shape Tuple(Context& context, absl::Span<const Shape> elements);
  // A mutable buffer, `b(f32[2])`. Its one element is the array.
  static Shape Buffer(Shape array);

  // Fails on a negative size, a bad layout, or what is past limits.h.
  absl::Status Validate() const {
    return record_->valid ? absl::OkStatus() : Fault();
  }

  explicit operator bool() const { return record_ != nullptr; }
  Context& context() const { return *record_->context; }

  ElementType type() const { return record_->type; }
  bool is_array() const { return IsArrayType(type()); }
  bool is_scalar() const { return is_array() && rank() == 0; }
  bool is_tuple() const { return type() == ElementType::kTuple; }
  bool is_token() const { return type() == ElementType::kToken; }

  // Of an array. Other shapes have rank 0.
  int64_t rank() const { return record_->rank; }
  Dims dims() const { return {trailing<int64_t>(), record_->rank}; }
  int64_t dim(int64_t i) const { return dims()[i]; }
  // 0 unless it is a valid array. An unbounded dimension counts as 1.
  int64_t element_count() const { return is_array() ? record_->count : 0; }
  bool is_empty_array() const { return is_array() && record_->count == 0; }
  uint64_t dynamic_mask() const {
    return is_array() ? record_->dynamic_mask : 0;
  }
  bool is_dynamic_dim(int64_t i) const { return dynamic_mask() >> i & 1; }
  // Unlike in `Layout`, the order is given even if it is row-major.
  Dims minor_to_major() const {
    return {trailing<int64_t>() + rank(), record_->rank};
  }
  Layout layout() const { return {minor_to_major(), record_->layout_details}; }
  const LayoutDetails& layout_details() const {
    return OrDefault(record_->layout_details);
  }
  bool is_tiled() const { return !layout_details().tiles.empty(); }

  // Of a tuple. An array has no elements.
  absl::Span<const Shape> elements() const {
    return {trailing<Shape>(), record_->num_elements};
  }
  Shape element(int64_t i) const { return elements()[i]; }

  // Of any shape, through nested tuples.
  // The part at the end of a path of element numbers; null if there is none.
  Shape At(Dims path) const;
  bool is_dynamic() const { return record_->dynamic_mask != 0; }
  bool has_default_layout() const {
    return record_->with_default_layout == nullptr;
  }
  // How many shapes that are not tuples it holds.
  int64_t leaf_count() const { return is_tuple() ? record_->count : 1; }
  // As a literal would store it; saturates.
  int64_t ByteSize() const;

  Shape WithDefaultLayout() const {
    return has_default_layout() ? *this : Shape(record_->with_default_layout);
  }
  Shape WithLayout(const Layout& layout) const;
  // Keeps the dimensions, dynamic or not, and their order in memory.
  Shape WithElementType(ElementType type) const;
  // The same element type; static and row-major.
  Shape WithDims(Dims dims) const { return Array(context(), type(), dims); }

  // `f32[2,3]`, as messages show it.
  std::string ToString() const;
  // `f32[2,3]{1,0}`, as HLO text has it.
  void AppendWithLayout(std::string& out) const;

  friend bool operator==(Shape, Shape) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Shape shape) {
    return H::combine(std::move(hash), shape.record_);
  }
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Shape shape) {
    sink.Append(shape.ToString());
  }

 private:
  // Followed by the dimensions and their order, or by the elements.
  struct Record {
    Context* context;
    const Record* with_default_layout;  // Null if that is this one.
    const LayoutDetails* layout_details;
    uint64_t dynamic_mask;  // Of a tuple: 1 if any leaf is dynamic.
    int64_t count;          // Elements of an array, leaves of a tuple.
    uint32_t rank;
    uint32_t num_elements;
    uint32_t depth;
    ElementType type;
    bool valid;
    uint16_t unused;
  };

  explicit Shape(const Record* record) : record_(record) {}
  static Shape Aggregate(Context& context, ElementType type,
                         absl::Span<const Shape> elements);
  template <typename T>
  static Shape Intern(const Record& record, absl::Span<const T> first,
                      absl::Span<const T> second);
  template <typename T>
  const T* trailing() const {
    return reinterpret_cast<const T*>(record_ + 1);
  }
  absl::Status Fault() const;

  const Record* record_ = nullptr;
};

inline bool Compatible(Shape a, Shape b) {
  return a.WithDefaultLayout() == b.WithDefaultLayout();
}

// The product of `dims`, or -1 if one is negative or the non-zero ones multiply
// to more than kMaxElementCount.
int64_t CheckedElementCount(Dims dims);

// {first, first + 1, ...}, `count` of them.
DimVector Sequence(int64_t count, int64_t first = 0);
// Whether `order` holds each of 0 .. size - 1 once.
bool IsPermutation(Dims order);
// {values[indices[0]], values[indices[1]], ...}
DimVector Pick(Dims values, Dims indices);
DimVector InversePermutation(Dims permutation);
// Those of 0 .. rank - 1 that are in neither list, in order.
DimVector OtherDims(int64_t rank, Dims excluded, Dims also_excluded = {});

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_SHAPE_H_
