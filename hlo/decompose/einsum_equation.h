// Parses the equation of an Einsum, such as "...ij,jk->...ik".

#ifndef HLOPIPE_HLO_DECOMPOSE_EINSUM_EQUATION_H_
#define HLOPIPE_HLO_DECOMPOSE_EINSUM_EQUATION_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// A label for each dimension. A letter's is its code. The dimensions of an
// ellipsis are labelled ..., -2, -1, so that they line up as in broadcasting.
struct EinsumEquation {
  std::vector<DimVector> inputs;
  DimVector output;
};

// `ranks` are those of the operands, of which there are one or two.
absl::StatusOr<EinsumEquation> ParseEinsumEquation(
    std::string_view equation, absl::Span<const int64_t> ranks);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_EINSUM_EQUATION_H_
