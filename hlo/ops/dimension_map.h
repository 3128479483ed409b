// How the dimensions of an instruction's operands and results hang together,
// in terms that are the same for all opcodes. Code that shards, tiles, pads or
// lays out reads this map, and needs to know no opcode.
//
// Each dimension is made of factors, which are like the indices of an einsum.
// Dimensions that have the same factor run in step. In Shardy's notation, which
// ToString writes, a product of matrices and a reshape are
//
//     ([i,k],[k,j])->([i,j]) {i=2,j=5,k=3} reduction={k}
//     ([ij,k])->([i,jk]) {i=2,j=3,k=4}
//
// where `ij` is a dimension of size 6 whose index is 3 * i + j.
//
// A piece of an array keeps a range of one factor, and all of the others. An
// array that lacks the factor is its own piece. The kind of a factor says what
// it takes to compute pieces of the results.

#ifndef HLOPIPE_HLO_OPS_DIMENSION_MAP_H_
#define HLOPIPE_HLO_OPS_DIMENSION_MAP_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

enum class FactorKind : uint8_t {
  // The same operation on pieces of the operands gives that piece of the
  // results. Only fields that repeat a size, such as slice_sizes, change.
  kPassThrough,
  // The results lack it. Pieces of the operands give partial results, which are
  // summed or go through the reducer. The initial value, which for a scatter is
  // the operand, must count once.
  kReduction,
  // A piece of the result depends on where it lies, in a way that is known
  // beforehand: it is a shifted, mirrored or wider range of the operands, or a
  // range of an iota or a constant. Such a factor is a whole dimension. Arrays
  // may differ in its size; the factor has that of the result.
  kPermutation,
  // The operation must see all of it at once, as a sort does.
  kNeedsReplication,
};

// A value, which owns its parts. Of a dynamic dimension it has the bound.
class DimensionMap {
 public:
  class Builder;

  struct Factor {
    int64_t size;
    FactorKind kind;
  };
  // Indices into factors(), the major one first. Each dimension has one or
  // more.
  using FactorList = absl::InlinedVector<uint32_t, 4>;

  // An operand or the result; or, where that is a tuple, one of its leaves.
  struct Array {
    size_t operand;  // Which one it is, or is part of; 0 in the result.
    int64_t leaf;    // Counted depth first, tokens included.
    Shape shape;
    absl::InlinedVector<FactorList, 4> dims;
  };

  // The instruction must pass the verifier. This takes time for each array that
  // it reads or yields, so a client keeps a map that it asks often.
  static DimensionMap Of(const Instruction* instruction);

  absl::Span<const Factor> factors() const { return factors_; }
  // Without tuples, operands()[i] is operand i. An instruction that takes one
  // element out of a tuple has only the leaves of that element here.
  absl::Span<const Array> operands() const {
    return absl::MakeConstSpan(arrays_).first(first_result_);
  }
  absl::Span<const Array> results() const {
    return absl::MakeConstSpan(arrays_).subspan(first_result_);
  }

  // Whether the instruction alone does not tell: its callees do
  // (CallsOnArrays), or a backend, the host or a layout, or a size is
  // unbounded. Each dimension then has a factor of its own, which needs
  // replication.
  bool is_opaque() const { return is_opaque_; }

  std::string ToString() const;

 private:
  DimensionMap() = default;

  absl::InlinedVector<Factor, 8> factors_;
  absl::InlinedVector<Array, 3> arrays_;  // The operands, then the results.
  size_t first_result_ = 0;
  bool is_opaque_ = false;
};

// Makes a map, such as that of a backend's custom call.
//
//     DimensionMap::Builder map(softmax);
//     map.Add(FactorKind::kPassThrough, {map.operand(0, 0), map.result(0, 0)});
//     return std::move(map).Build();
//
// What is left of a dimension in the end becomes a factor of its own that needs
// replication, so a map that says too little is still true.
class DimensionMap::Builder {
 public:
  // One dimension of one array.
  struct Place {
    size_t array;  // Among the operands and then the results.
    int64_t dim;
  };

  explicit Builder(const Instruction* instruction);
  // For one that reads only this element of its operand, a tuple.
  Builder(const Instruction* instruction, int64_t element);

  // As the map will have them.
  absl::Span<const Array> operands() const { return map_.operands(); }
  absl::Span<const Array> results() const { return map_.results(); }
  // The array and its dimension must exist.
  Place operand(size_t array, int64_t dim) const { return {array, dim}; }
  Place result(size_t array, int64_t dim) const {
    return {map_.first_result_ + array, dim};
  }

  // Adds a factor to each of the places, minor to those that they have. Its
  // size is by default that of the first place.
  void Add(FactorKind kind, absl::Span<const Place> places);
  void Add(FactorKind kind, int64_t size, absl::Span<const Place> places);

  DimensionMap Build() &&;
  // Instead of Build, with nothing added.
  DimensionMap BuildOpaque() &&;

 private:
  void AddArrays(Shape shape, size_t operand, int64_t& leaf);
  void AddResults(Shape shape);
  void Complete(Place place);

  DimensionMap map_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_DIMENSION_MAP_H_
