// What the rules of shape inference are written with: a view of the operation
// whose shape is sought, and the checks that many opcodes share.

#ifndef HLOPIPE_HLO_VERIFY_OPERATION_H_
#define HLOPIPE_HLO_VERIFY_OPERATION_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"

namespace hlopipe::verify_internal {

using ShapeOr = absl::StatusOr<Shape>;
using Shapes = absl::Span<const Shape>;
using ShapeVector = absl::InlinedVector<Shape, 8>;

// How alike the element types of two shapes must be.
enum class Types : uint8_t { kSame, kAnyPrecision, kAny };

inline bool SizesMatch(int64_t a, int64_t b) {
  return a == b || a == kUnboundedSize || b == kUnboundedSize;
}
inline bool SizeFits(int64_t size, int64_t room) {
  return size <= room || room == kUnboundedSize;
}
inline bool TypesMatch(ElementType a, ElementType b, Types types) {
  return a == b ||
         (types == Types::kAnyPrecision && IsFloat(a) && IsFloat(b)) ||
         (types == Types::kAny && IsArrayType(a) && IsArrayType(b));
}
bool DimsMatch(Dims a, Dims b);
// Regardless of layouts and of which dimensions are dynamic.
bool Matches(Shape a, Shape b, Types types = Types::kSame);

// Of two types that match, the one that arithmetic on them yields.
ElementType WiderType(ElementType a, ElementType b);

// `{0,1}`
std::string Braced(Dims values);

// The dimensions of a result, in the making.
class Extents {
 public:
  Extents() = default;
  explicit Extents(Dims sizes) : sizes_(sizes.begin(), sizes.end()) {}
  explicit Extents(Shape array)
      : sizes_(array.dims().begin(), array.dims().end()),
        dynamic_mask_(array.dynamic_mask()) {}

  void Add(int64_t size, bool dynamic = false) {
    sizes_.push_back(0);
    Set(sizes_.size() - 1, size, dynamic);
  }
  void AddFrom(Shape array, int64_t dimension) {
    Add(array.dim(dimension), array.is_dynamic_dim(dimension));
  }
  void AddFrom(Shape array, Dims dimensions) {
    for (int64_t dimension : dimensions) AddFrom(array, dimension);
  }
  void Set(size_t i, int64_t size, bool dynamic) {
    sizes_[i] = size;
    if (i >= kMaxRank) return;  // Validating the shape reports it.
    dynamic_mask_ &= ~(uint64_t{1} << i);
    dynamic_mask_ |= static_cast<uint64_t>(dynamic || size == kUnboundedSize)
                     << i;
  }
  // Takes in what `array`, whose sizes match, knows of dimension `i`.
  void Refine(size_t i, Shape array);

  Dims sizes() const { return sizes_; }
  uint64_t dynamic_mask() const { return dynamic_mask_; }
  bool is_dynamic(size_t i) const { return dynamic_mask_ >> i & 1; }

 private:
  DimVector sizes_;
  uint64_t dynamic_mask_ = 0;
};

// A rule sees it only once the operands' shapes are known to be valid, the
// callees to be complete, and both to be as many as the opcode takes.
class Operation {
 public:
  Operation(Context& context, const InstructionSpec& spec)
      : context_(context), spec_(spec) {}

  Context& context() const { return context_; }
  const InstructionSpec& spec() const { return spec_; }
  Opcode opcode() const { return spec_.opcode; }
  size_t num_operands() const { return spec_.operands.size(); }
  const Instruction* producer(size_t i) const { return spec_.operands[i]; }
  Shape operand(size_t i) const {
    return producer(i)->shape().WithDefaultLayout();
  }
  ShapeVector operands() const;
  size_t num_callees() const { return spec_.callees.size(); }
  const Computation* callee(size_t i) const { return spec_.callees[i]; }
  Shape callee_result(size_t i) const {
    return callee(i)->root()->shape().WithDefaultLayout();
  }
  template <typename T>
  T Get(FieldKey<T> key) const {
    return spec_.properties.Get(key);
  }

  // --- The shape that was written for the result.

  bool is_declared() const { return static_cast<bool>(spec_.shape); }
  ShapeOr Declared() const;
  ShapeOr DeclaredArray() const;

  // --- Results. These intern nothing if the declared shape is the one sought.

  Shape Array(ElementType type, const Extents& extents) const {
    return Array(type, extents.sizes(), extents.dynamic_mask());
  }
  Shape Retyped(Shape array, ElementType type) const {
    return array.type() == type
               ? array
               : Array(type, array.dims(), array.dynamic_mask());
  }
  Shape Scalar(ElementType type) const { return Array(type, {}, 0); }
  Shape Token() const { return Scalar(ElementType::kToken); }
  Shape Tuple(Shapes elements) const;
  Shape OneOrTuple(Shapes elements) const {
    return elements.size() == 1 ? elements[0] : Tuple(elements);
  }

  // --- Checks.

  // "operand 1 (y: f32[2]) <complaint>", with the site.
  absl::Status Blame(size_t i, std::string_view complaint) const;
  // The same for "must <demand> operand 0 (x: f32[3])".
  absl::Status BlameAgainst(size_t i, std::string_view demand,
                            size_t other) const;

  absl::Status ExpectAtLeast(size_t operands) const;
  absl::Status ExpectShape(size_t i, Shape shape,
                           Types types = Types::kSame) const;
  // That operand `i` has the shape of operand `other`.
  absl::Status ExpectAlike(size_t i, size_t other, Types types) const;
  // That it is a scalar with the element type of operand `other`.
  absl::Status ExpectScalarOf(size_t i, size_t other) const;
  // That the first `count` operands are arrays.
  absl::Status ExpectArrays(size_t count) const;
  absl::Status ExpectToken(size_t i) const;
  absl::Status ExpectRankAtLeast(size_t i, int64_t rank) const;
  // That a field has as many entries as operand `i` has dimensions.
  absl::Status ExpectOnePerDimension(std::string_view name, size_t entries,
                                     size_t i = 0) const;
  // The one entry of `dimensions`, which names a dimension of operand 0.
  absl::StatusOr<int64_t> OneDimension() const;

  absl::Status ExpectParameters(size_t callee_index, Shapes arguments,
                                Types types) const;
  absl::Status ExpectResult(size_t callee_index, Shape result,
                            Types types) const;

 private:
  Shape Array(ElementType type, Dims dims, uint64_t dynamic_mask) const;
  std::string Describe(size_t i) const;

  Context& context_;
  const InstructionSpec& spec_;
};

// That the lists name dimensions of an array of that rank, and none twice.
// `name` is the field, or the fields, that they come from.
absl::Status ExpectDimensions(std::string_view name, int64_t rank, Dims first,
                              Dims second = {});
// The same for one list that is also in increasing order.
absl::Status ExpectSortedDimensions(std::string_view name, int64_t rank,
                                    Dims dimensions);

// How often a window fits along a dimension of that size.
absl::StatusOr<int64_t> WindowedSize(const WindowDim& window, int64_t size);

// The size of a dimension once it is padded.
absl::StatusOr<int64_t> PaddedSize(const PaddingDim& padding, int64_t size);

}  // namespace hlopipe::verify_internal

#endif  // HLOPIPE_HLO_VERIFY_OPERATION_H_
