// Chooses how one instruction's work is divided: which axes of the devices cut
// each factor of its dimension map.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_PLAN_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/dimension_map.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/partition/resharder.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {

// A dimension map, amended by what a rule can do beyond it.
class Factoring {
 public:
  enum class Kind : uint8_t {
    kApart,    // Devices can work on pieces of it.
    kTerms,    // They can, and get terms of the results.
    kShifted,  // They could with halos; see AllowShifts.
    kWhole,    // The rule wants each device to have all of it.
    kNoRule,   // So must it be, and the user is warned.
  };
  struct Factor {
    int64_t size;
    Kind kind;
    bool has_halo = false;
  };
  struct Array : DimensionMap::Array {
    // Of a result just one; see Resharder::SplitsAtHand.
    absl::InlinedVector<const Split*, 2> splits;
  };
  // One dimension of one array. Results are counted after the operands.
  using Place = DimensionMap::Builder::Place;

  // The arrays have no splits yet.
  explicit Factoring(const DimensionMap& map);

  Place result(size_t array, int64_t dim) const {
    return {operand_count + array, dim};
  }
  // The axes that the shardings give it.
  const Axes& AxesAt(Place place) const {
    return arrays[place.array].splits[0]->dims[place.dim];
  }
  // Of its major factor.
  Factor& FactorAt(Place place) {
    return factors[arrays[place.array].dims[place.dim][0]];
  }

  // Makes one new factor all that these dimensions have.
  void Tie(Kind kind, absl::Span<const Place> places);
  void Change(Kind from, Kind to);
  // For a rule that fetches what a piece of the result needs. An operand that
  // is whole along such a factor stays so, which spares it the halo.
  void AllowShifts();

  std::vector<Factor> factors;
  std::vector<Array> arrays;
  size_t operand_count;
  // Along these the arrays are not cut. Each is as in a Split.
  Axes manual;
  int32_t manual_order = 0;
  // The one device that is to compute it, if it is not cut; or -1.
  int32_t owner = -1;
  // It adds up or moves its operands, so that their terms give its terms.
  bool is_linear = false;
  // Its work counts, as that of a dot does, and not only its traffic.
  bool is_heavy = false;
  // The rule combines terms by gathering them.
  bool gathers_terms = false;
};

struct Plan {
  const Split* result() const { return splits[operand_count]; }
  Leaves results() const { return Leaves(splits).subspan(operand_count); }

  // For each array, as the instruction is to read it or will yield it. The
  // results are unreduced along `terms` too.
  std::vector<const Split*> splits;
  size_t operand_count = 0;
  Line terms;
  // The dimensions of operands that are cut along those.
  std::vector<Factoring::Place> summed;
  // The operand that is gathered for lack of a rule, if there is one.
  std::optional<size_t> gathered;
  bool cuts_anything = false;
};

// The plan with the least traffic, and then the least work. Heavy work is
// divided at least as far as its result is, or as both operands are, and
// further where that takes little more traffic.
Plan ChoosePlan(const Factoring& factoring, Splits& splits,
                Resharder& resharder);

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_PLAN_H_
