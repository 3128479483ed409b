// How a file becomes a module; see Compiler::Load. What the pointers refer to
// must outlive the call.

#ifndef HLOPIPE_COMPILER_API_LOAD_OPTIONS_H_
#define HLOPIPE_COMPILER_API_LOAD_OPTIONS_H_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/tf2xla/lower_options.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/warnings.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

struct GraphLoadOptions {
  // The path of a tf2xla Config, in binary or text; or, with its contents, only
  // what errors call it. Or else:
  std::string config;
  std::string config_contents;
  // `NAME[:OUTPUT][:TYPE][:SIZES]` and `NAME[:OUTPUT]`. Where these leave
  // something open, the graph decides, and `note` hears how.
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  std::function<void(std::string_view message)> note;

  // Of a model that has signatures, unless there is a config or a fetch. The
  // feeds then only give shapes to its inputs.
  std::string signature;

  // If set, gets the constants that `lowering.min_weight_bytes` turns into the
  // last parameters, and the number of the first of those.
  std::function<void(size_t first, std::vector<Literal> values)> weights;

  // Its `owner`, `audit`, `warn` and `cancellation` are ignored. Without a
  // `variable_value`, the variables of a SavedModel get theirs from its
  // checkpoint and its init op.
  LowerOptions lowering;
};

struct LoadOptions {
  // A value of hlo-opt's --format; "auto" goes by the contents.
  std::string format = "auto";
  // Without it the module may be printed, but not optimized or run.
  bool verify = true;
  // Keeps unknown opcodes and fields, as opaque instructions with side effects.
  // Also waives XLA's checks of aliases, devices, fusions, starts and origins.
  bool allow_unknown = false;
  // Hears of what the input holds beside the program, and is left out.
  WarningHandler warn = WarnOnStandardError;
  // For a TensorFlow graph.
  GraphLoadOptions graph;
  // Heeded while HLO is read and while a graph is lowered.
  const Cancellation* cancellation = nullptr;
  // Hears of the hints of a graph that reach no instruction. Give the same one
  // to Compiler::Run, and it has the whole story.
  Audit* audit = nullptr;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_LOAD_OPTIONS_H_
