// Whether two values are the same but for rounding.

#ifndef HLOPIPE_HLO_EVAL_CLOSENESS_H_
#define HLOPIPE_HLO_EVAL_CLOSENESS_H_

#include "absl/status/status.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

// How far floats may differ. NaN is always close to NaN, and all other types
// must be equal.
enum class Closeness {
  kExact,
  // By 1e-4, or 8 units in the last place if that is more, of 1 plus the wanted
  // element's size.
  kByElement,
  // The same of 1 plus the largest finite size in the wanted array, since long
  // sums cancel.
  kByArray,
};

// The error describes the first difference.
absl::Status CheckClose(const Literal& want, const Literal& got,
                        Closeness closeness);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_CLOSENESS_H_
