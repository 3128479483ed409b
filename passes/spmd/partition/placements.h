// Where the shardings of a module put its values.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_PLACEMENTS_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_PLACEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {

// Whether it has fields that --allow-unknown let in. Then it need not fit its
// opcode, and gets whole arrays.
inline bool HasUnknownFields(const Instruction* instruction) {
  return instruction->properties().Has(Field::kUnknownFields);
}

// What one device holds of a value of any shape.
Shape LocalShape(Shape whole, Leaves splits);

// All Leaves that it gives live as long as it does.
class Placements {
 public:
  Placements(const Module& module, Splits& splits);

  // Reads the whole module. The other methods need this to have succeeded.
  absl::Status Read();

  // Of a parameter, those that its callers must give.
  Leaves Of(const Instruction* instruction) const {
    return leaves_[instruction->id()];
  }
  Leaves OfResult(const Computation* computation) const {
    return results_[computation->id()];
  }
  // Only the manual axes and the owner, which a value without arrays has too.
  const Split* ScopeOf(const Instruction* instruction);
  // Whether its shardings are ignored: it works on elements, as a reducer does,
  // or must keep its form, as the body of a fusion must.
  bool StaysWhole(const Computation* computation) const {
    return stays_whole_[computation->id()];
  }
  // Whether devices may have unrelated values for it, as in a manual region.
  bool MayBeManual(const Instruction* instruction);
  // The splits of the element that a get-tuple-element takes.
  Leaves OfElement(const Instruction* get);

  // What the module has besides.
  int64_t last_channel() const { return last_channel_; }
  int64_t longest_dimension() const { return longest_dimension_; }

 private:
  void FindWholeComputations(const std::vector<Computation*>& post_order);
  absl::Status ReadInstruction(const Instruction* instruction);
  absl::StatusOr<Leaves> Stated(Sharding sharding, Shape shape, bool whole);
  absl::Status AddLeaves(Shape shape, const Sharding*& sharding, bool whole,
                         std::vector<const Split*>& leaves);
  absl::StatusOr<const Split*> Uncut(Sharding sharding, int64_t rank);
  void AgreeOnSignatures(const std::vector<Computation*>& post_order);
  void InheritFromOperands(const Computation* computation);

  const Module& module_;
  Splits& splits_;
  std::vector<Leaves> leaves_;          // By instruction.
  std::vector<Leaves> results_;         // By computation.
  std::vector<bool> stays_whole_;       // By computation.
  std::vector<bool> called_in_region_;  // Of those that stay whole.
  std::vector<const Instruction*> control_flow_;
  absl::node_hash_map<std::tuple<Sharding, Shape, bool>,
                      std::vector<const Split*>>
      stated_;
  std::deque<std::vector<const Split*>> inherited_;
  // By tuple: the first leaf of each element.
  absl::flat_hash_map<Shape, std::vector<size_t>> first_leaves_;
  bool has_manual_regions_ = false;
  int64_t last_channel_ = 0;
  int64_t longest_dimension_ = 0;
};

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_PLACEMENTS_H_
