// An instruction as propagation sees it: the factors of its dimension map, and
// how early shardings may pass through it.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_RULE_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_RULE_H_

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/custom_calls.h"
#include "hlo/ops/dimension_map.h"

namespace hlopipe::spmd {

// Where shardings conflict, the first to arrive wins. So the instructions that
// keep an array as it is, and would have to move all of it, go first.
enum class Precedence : uint8_t {
  kKeepsArray,  // Elementwise ones, reshapes and the like.
  kSlices,      // Dynamic slices and updates: early, but only forwards.
  kOrdinary,
  // Last forwards: a broadcast's small operand should not decide for its
  // result.
  kBroadcasts,
};

struct Rule {
  struct Factor {
    int64_t size;
    bool passes_through;
    bool is_blocked = false;
  };
  // An array of an operand or of the result. Scalars are left out.
  struct Array {
    size_t operand;
    int64_t leaf;
    absl::InlinedVector<DimensionMap::FactorList, 4> dims;
  };

  std::vector<Factor> factors;
  std::vector<Array> arrays;  // The operands, then the results.
  size_t first_result = 0;
  Precedence precedence = Precedence::kOrdinary;
  bool is_elementwise = false;
  bool is_opaque = false;
};

// Owns rules, and makes each only once.
class Rules {
 public:
  // `calls` may be null.
  explicit Rules(const CustomCalls* calls) : calls_(calls) {}

  // Fails on a bad `xla.sdy.sharding_rule`.
  absl::StatusOr<const Rule*> Of(const Instruction* instruction);
  // From an array to the same array elsewhere.
  const Rule* Identity(Shape array);
  // From an array to what a device has of it in a manual region, or back.
  const Rule* Crossing(Shape from, Shape to);

 private:
  // All that the map of an instruction depends on.
  using Key = std::tuple<Opcode, Properties, AttributeSet,
                         absl::InlinedVector<Shape, 4>>;

  const CustomCalls* const calls_;
  absl::node_hash_map<Key, Rule> of_instructions_;
  absl::node_hash_map<std::pair<Shape, Shape>, Rule> between_arrays_;
};

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_RULE_H_
