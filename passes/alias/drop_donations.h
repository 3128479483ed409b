// `drop-donations`: removes the module's `input_output_alias` and
// `buffer_donor`, so that the program leaves its arguments as they are.
//
// In a buffered module, what overwrote or returned a parameter then gets a copy
// of it. No attribute changes.

#ifndef HLOPIPE_PASSES_ALIAS_DROP_DONATIONS_H_
#define HLOPIPE_PASSES_ALIAS_DROP_DONATIONS_H_

#include "passes/core/registry.h"

namespace hlopipe {

void RegisterDropDonations(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_ALIAS_DROP_DONATIONS_H_
