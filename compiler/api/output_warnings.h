// The warnings about an output that its writer does not give itself. `Print`
// and the tools share them.

#ifndef HLOPIPE_COMPILER_API_OUTPUT_WARNINGS_H_
#define HLOPIPE_COMPILER_API_OUTPUT_WARNINGS_H_

#include <string_view>

#include "hlo/base/warnings.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// One for each field that the module got from a proto and HLO text cannot hold.
void WarnOfWhatTextLacks(const Module& module, const WarningHandler& warn);

// If a picture is to be coloured by a key that no instruction has.
void WarnOfUnusedColorKey(const Module& module, std::string_view color_by,
                          const WarningHandler& warn);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_OUTPUT_WARNINGS_H_
