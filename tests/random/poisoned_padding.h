// Tests a module that `dynamic-padder{static_entry}` has made.

#ifndef HLOPIPE_TESTS_RANDOM_POISONED_PADDING_H_
#define HLOPIPE_TESTS_RANDOM_POISONED_PADDING_H_

#include "absl/status/status.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// Fails unless no shape in `padded` is dynamic, and it gives the values and the
// sizes that `dynamic` does, with NaNs or junk in the padding of its arguments.
absl::Status CheckPaddingIsIgnored(const Module& dynamic, const Module& padded);

}  // namespace hlopipe

#endif  // HLOPIPE_TESTS_RANDOM_POISONED_PADDING_H_
