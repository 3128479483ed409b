// Cuts a module down to some of its instructions, so that they run alone.
//
//   HLOPIPE_RETURN_IF_ERROR(Extract(Selector::ByAttribute("layer=3"), module,
//                                   is_pinned));
//
// The matches, from whichever computation, make up the new entry and keep their
// names, annotations and callees. What they read from others becomes a
// parameter, in the order of first use; constants and their broadcasts are
// copied. The result is every match that another instruction reads or that no
// match does: a tuple, if there are several.
//
// A match that leaves a call, a loop or the like gains that scope's hints, as
// it would by inlining. Of several callers it gains what they agree on.

#ifndef HLOPIPE_HLO_SELECT_EXTRACT_H_
#define HLOPIPE_HLO_SELECT_EXTRACT_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "hlo/ir/module.h"
#include "hlo/select/selector.h"

namespace hlopipe {

// `module` must verify, and does afterwards. It is an error if nothing matches,
// or if the matches cannot stand alone, like half of an asynchronous pair; the
// module is then of no further use.
// Keys for which `stays_on_caller` holds are not passed on.
absl::Status Extract(
    const Selector& selector, Module& module,
    absl::FunctionRef<bool(std::string_view key)> stays_on_caller);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_SELECT_EXTRACT_H_
