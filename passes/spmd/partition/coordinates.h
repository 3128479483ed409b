// Lets a device work out where it is, from its `partition-id`.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_COORDINATES_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_COORDINATES_H_

#include <cstdint>
#include <limits>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {

// What it makes is derived from the Rewriter's root. It shares coordinates
// among the roots of a computation that have the same hints.
class Coordinates {
 public:
  // In a table: the entry of a device that makes no use of it.
  static constexpr int64_t kAny = std::numeric_limits<int64_t>::min();

  // Indices are scalars of `index_type`.
  Coordinates(Rewriter& rewriter, Splits& splits, ElementType index_type)
      : rewriter_(rewriter), splits_(splits), index_type_(index_type) {}

  ElementType index_type() const { return index_type_; }
  Instruction* Index(int64_t value);

  Instruction* Along(const Line& line);
  // first + step * Along(line)
  Instruction* Offset(const Line& line, int64_t step, int64_t first = 0);
  // table[Along(line)], by arithmetic if the entries lie on a straight line.
  Instruction* Lookup(const Line& line, Dims table);
  // Scalars of pred.
  Instruction* IsFirst(const Line& line);
  Instruction* IsDevice(int64_t device);

  // The index in the whole array at which a device's piece begins.
  Instruction* StartOf(const Piece& piece, int64_t dim);
  // The device's array, with the scalar `fill` for its padding along `dim`.
  Instruction* Mask(const Piece& piece, int64_t dim, Instruction* fill);

 private:
  Instruction* Place(int32_t order);
  Instruction* Digits(const Line& line);
  Instruction* Entry(Dims table, Instruction* index);
  Instruction*& Known(const Line& line);

  Rewriter& rewriter_;
  Splits& splits_;
  const ElementType index_type_;
  // For no axes, the device's place.
  absl::flat_hash_map<
      std::tuple<const Computation*, AttributeSet, Axes, int32_t>, Instruction*>
      known_;
};

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_COORDINATES_H_
