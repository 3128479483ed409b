// The shardings that a module states, whether in XLA's classic way or by the
// `xla.sdy.*` hints and custom calls of JAX's HLO text.
//
//     HLOPIPE_ASSIGN_OR_RETURN(auto stated, shardy::StatedShardings(module));
//     Sharding sharding = stated[instruction->id()].of_value;
//     auto axes = shardy::AxesOf(module.context(), sharding);
//
// What the hints say comes out as if it had been read from StableHLO: classic
// shardings with their notes, which have the manual axes of the regions around.

#ifndef HLOPIPE_HLO_SHARDY_STATED_SHARDINGS_H_
#define HLOPIPE_HLO_SHARDY_STATED_SHARDINGS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::shardy {

// Either may be none.
struct Stated {
  // For a member of a sharding group it is `{unknown shard_as ID}`, and is
  // about the operand.
  Sharding of_value;
  // Of what crosses the boundary of a manual region, before it does: a tuple if
  // there are several operands.
  Sharding of_operands;
};

// By instruction id. An error has the ErrorSite of the instruction whose hint
// does not fit its mesh or its shape.
absl::StatusOr<std::vector<Stated>> StatedShardings(const Module& module);

}  // namespace hlopipe::shardy

#endif  // HLOPIPE_HLO_SHARDY_STATED_SHARDINGS_H_
