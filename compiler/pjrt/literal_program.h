// A Program for a backend that computes on literals, as a simulator does.
//
//     return MakeLiteralProgram(module, context, Simulate);
//
// It keeps a copy of the module for each launch that is under way, since a
// module is for one thread at a time. Its memory must be the host's.

#ifndef HLOPIPE_COMPILER_PJRT_LITERAL_PROGRAM_H_
#define HLOPIPE_COMPILER_PJRT_LITERAL_PROGRAM_H_

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/pjrt/backend.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "passes/core/target.h"

namespace hlopipe::pjrt {

// Takes a list of arguments for each device, and gives a result for each. The
// target is the LoadContext's. Several threads may call it at once.
using LiteralRun = std::function<absl::StatusOr<std::vector<Literal>>(
    const Module& module, const Target& target,
    absl::Span<const std::vector<Literal>> arguments)>;

std::unique_ptr<Program> MakeLiteralProgram(const Module& module,
                                            const LoadContext& context,
                                            LiteralRun run);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_LITERAL_PROGRAM_H_
