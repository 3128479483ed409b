// Gives an array another split, and remembers the splits that it is in already.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_RESHARDER_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_RESHARDER_H_

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/partition/collectives.h"
#include "passes/spmd/partition/coordinates.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/partition/route.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {

// What it makes is derived from the Rewriter's root, and serves later roots
// that have the same hints.
class Resharder {
 public:
  // Whether going from one to the other takes no instruction.
  static bool AreAlike(const Split* from, const Split* to);

  Resharder(Rewriter& rewriter, Splits& splits, Coordinates& coordinates,
            Collectives& collectives);

  // An array cannot be cut along an axis on which it is manual. After that was
  // asked for, the results have only the right shape.
  const absl::Status& status() const { return status_; }

  Instruction* Reshard(const Piece& piece, const Split* to);
  Instruction* Reshard(const Value& value, Leaves to);
  // For terms that are not summed, but combined by a binary opcode.
  Instruction* Combine(const Piece& terms, Opcode combine, const Split* to);

  // The splits in which the root can have `piece` for nothing, its own first.
  absl::InlinedVector<const Split*, 2> SplitsAtHand(const Piece& piece) const;
  // The bytes that collectives would carry; infinite if there is no way.
  double Cost(Shape array, const Split* from, const Split* to);

  // Once the conversion is committed: where roots with different hints asked
  // for the same, lets the policies decide whether they share it after all.
  void MergeDuplicates();

 private:
  struct Version {
    const Split* split;
    Instruction* local;
    const Instruction* made_for;  // Null for the value as it was computed.
  };
  using Key = std::tuple<const Instruction*, Shape, const Split*>;

  bool MayUse(const Version& version, const Piece& piece) const;
  const Split* WithoutOwner(const Split* split);
  const Split* AsTerms(const Split* owned);
  Instruction* ReshardPart(Instruction* local, Shape whole, Leaves from,
                           Leaves to);
  Instruction* Move(Piece piece, const Split* to, Opcode combine);
  Instruction* Follow(const Hop& hop, Instruction* local, Shape whole,
                      const Split& before, Opcode combine);
  Instruction* Slice(Instruction* local, Shape whole, const Split& before,
                     const Split& after);
  Instruction* SumGather(Instruction* local, Shape whole, const Hop& hop);
  Instruction* AllToAll(Instruction* local, Shape whole, const Hop& hop);
  std::vector<int64_t> PairsOf(const Split& before, const Split& after) const;

  Rewriter& rewriter_;
  Splits& splits_;
  Coordinates& coordinates_;
  Collectives& collectives_;
  Router router_;
  // Each list has the versions of one array, and each version is a key.
  std::vector<std::vector<Version>> versions_;
  absl::flat_hash_map<Key, size_t> lists_;
  std::vector<std::pair<Instruction*, Instruction*>> duplicates_;
  absl::Status status_;
};

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_RESHARDER_H_
