// Shapes as MLIR types, and back. A type has no layout.

#ifndef HLOPIPE_HLO_STABLEHLO_TYPES_H_
#define HLOPIPE_HLO_STABLEHLO_TYPES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/context.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {

using ShapeList = absl::InlinedVector<Shape, 4>;
using TypeList = absl::InlinedVector<const mir::Type*, 4>;
using TypeSpan = absl::Span<const mir::Type* const>;
using ValueSpan = absl::Span<const mir::Value>;

// The types of what is under way: one array, and the state of an async-start.
inline constexpr std::string_view kFutureType = "stablehlo.future";
inline constexpr std::string_view kBundleType = "mhlo.async_bundle";

// Whether it is the type of a quantized tensor's elements. Its parts are then
// the types that they are stored as and that they express.
inline bool IsQuantized(const mir::Type& type) {
  return type.name == "quant.uniform" && type.fields != nullptr;
}

// What is not a tuple in `shape`, depth first.
ShapeList LeafShapes(Shape shape);
// Several values as one, as XLA has it: a tuple, unless there is just one.
Shape OneOrTuple(Context& context, absl::Span<const Shape> shapes);

// Whether a dimension is `?` without a bound, as in a symbolic program.
bool IsUnbounded(Shape shape);
// `declared`, with the sizes that `actual` has for its unbounded dimensions.
Shape Refined(Shape declared, Shape actual);

enum class Floats : uint8_t { kSame, kAnyPrecision };
// Whether the two agree but for layouts and for which sizes are known.
bool Fits(Shape a, Shape b, Floats floats = Floats::kSame);

class TypeWriter {
 public:
  explicit TypeWriter(mir::Tree& tree) : tree_(tree) {}

  // Null if StableHLO has none.
  const mir::Type* Of(Shape shape);
  TypeList OfLeaves(Shape shape);
  const mir::Type* Tuple(TypeSpan elements);
  const mir::Type* Function(TypeSpan inputs, TypeSpan results);
  // `!name<parts>`
  const mir::Type* Wrapping(std::string_view name, TypeSpan parts);

 private:
  const mir::Type* Convert(Shape shape);
  const mir::Type* ConvertArray(Shape shape);

  mir::Tree& tree_;
  absl::flat_hash_map<Shape, const mir::Type*> known_;
};

class TypeReader {
 public:
  TypeReader(const mir::Tree& tree, Context& context)
      : context_(context), known_(tree.num_types()) {}

  // A valid shape. That of a future is that of its array.
  absl::StatusOr<Shape> Of(const mir::Type* type) {
    const Shape known = known_[type->id];
    if (known) return known;
    return ConvertAndKeep(type);
  }

 private:
  absl::StatusOr<Shape> ConvertAndKeep(const mir::Type* type);
  absl::StatusOr<Shape> Convert(const mir::Type& type);
  absl::StatusOr<Shape> ConvertTuple(const mir::Type& type);
  absl::StatusOr<Shape> ConvertTensor(const mir::Type& type);

  Context& context_;
  std::vector<Shape> known_;  // By the type's id.
  absl::flat_hash_map<const mir::Type*, int64_t> tuple_parts_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_TYPES_H_
