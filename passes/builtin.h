// All of hlopipe's own passes, and the `default` pipeline.
//
//   HLOPIPE_ASSIGN_OR_RETURN(auto pipeline, BuiltInPasses().Parse("default"));

#ifndef HLOPIPE_PASSES_BUILTIN_H_
#define HLOPIPE_PASSES_BUILTIN_H_

#include "passes/core/registry.h"

namespace hlopipe {

// A new registry each time, to which the caller may add.
PassRegistry BuiltInPasses();

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_BUILTIN_H_
