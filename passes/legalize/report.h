// Tells a user what `legalize` could not make legal:
//
//     2 instructions stay illegal
//       the target has no sort, and a hint pins sort.3:
//         sort.3 = f32[8] sort in main, from jit(f)/sort, with {probe="1"}
//       ...

#ifndef HLOPIPE_PASSES_LEGALIZE_REPORT_H_
#define HLOPIPE_PASSES_LEGALIZE_REPORT_H_

#include <string>

#include "absl/types/span.h"
#include "passes/core/target.h"

namespace hlopipe {

struct Leftover {
  Illegality illegality;
  // Why it was not expanded, such as "no expansion applies".
  std::string obstacle;
};

// Those with the same reasons are listed together. Empty if there are none.
std::string ReportOnIllegal(absl::Span<const Leftover> leftovers);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LEGALIZE_REPORT_H_
