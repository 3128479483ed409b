#include "hlo/decompose/einsum_equation.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

// The labels of one term, whose ellipsis, if any, stands for `broadcast_rank`
// dimensions.
absl::StatusOr<DimVector> ParseTerm(std::string_view term,
                                    int64_t broadcast_rank) {
  DimVector labels;
  bool had_ellipsis = false;
  while (!term.empty()) {
    if (!had_ellipsis && absl::ConsumePrefix(&term, "...")) {
      had_ellipsis = true;
      for (int64_t i = -broadcast_rank; i < 0; ++i) labels.push_back(i);
    } else if (absl::ascii_isalpha(term.front())) {
      labels.push_back(term.front());
      term.remove_prefix(1);
    } else {
      return InvalidArgument("a term has letters and at most one ellipsis");
    }
  }
  return labels;
}

absl::StatusOr<EinsumEquation> Parse(std::string_view equation,
                                     absl::Span<const int64_t> ranks) {
  const std::vector<std::string_view> sides = absl::StrSplit(equation, "->");
  if (sides.size() != 2) return InvalidArgument("it needs one '->'");
  const std::vector<std::string_view> terms = absl::StrSplit(sides[0], ',');
  if (terms.size() > 2) return InvalidArgument("it has more than two inputs");
  if (terms.size() != ranks.size())
    return InvalidArgument("it does not suit ", ranks.size(), " operands");

  EinsumEquation result;
  int64_t broadcast_rank = 0;
  for (size_t i = 0; i < terms.size(); ++i) {
    const int64_t unnamed =
        ranks[i] - absl::c_count_if(terms[i], absl::ascii_isalpha);
    HLOPIPE_ASSIGN_OR_RETURN(DimVector labels, ParseTerm(terms[i], unnamed));
    if (labels.size() != ranks[i])
      return InvalidArgument("operand ", i, " has rank ", ranks[i]);
    broadcast_rank = std::max(broadcast_rank, unnamed);
    result.inputs.push_back(labels);
  }
  HLOPIPE_ASSIGN_OR_RETURN(result.output, ParseTerm(sides[1], broadcast_rank));
  if (result.output.size() > kMaxRank)
    return InvalidArgument("the output has too many dimensions");
  if (broadcast_rank > 0 && !absl::c_linear_search(result.output, -1))
    return InvalidArgument("the output lacks the ellipsis");
  for (const int64_t label : result.output) {
    if (!absl::c_linear_search(result.inputs.front(), label) &&
        !absl::c_linear_search(result.inputs.back(), label)) {
      return InvalidArgument("no input has the label '",
                             std::string(1, static_cast<char>(label)), "'");
    }
  }
  return result;
}

}  // namespace

absl::StatusOr<EinsumEquation> ParseEinsumEquation(
    std::string_view equation, absl::Span<const int64_t> ranks) {
  absl::StatusOr<EinsumEquation> result =
      Parse(absl::StrReplaceAll(equation, {{" ", ""}}), ranks);
  if (result.ok()) return result;
  return WithContext(result.status(),
                     absl::StrCat("equation '", absl::CEscape(equation), "'"));
}

}  // namespace hlopipe
