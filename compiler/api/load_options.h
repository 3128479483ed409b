// How a file becomes a module; see Compiler::Load. What the pointers refer to
// must outlive the call.

#ifndef HLOPIPE_COMPILER_API_LOAD_OPTIONS_H_
#define HLOPIPE_COMPILER_API_LOAD_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/tf2xla/lower_options.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/warnings.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

// The `pass` of the audit's events that come from reading StableHLO. Their
// `instruction` is the name in an op's location, or else the kind of the op.
inline constexpr std::string_view kReadingPass = "read";

struct GraphLoadOptions {
  // The path of a tf2xla Config, in binary or text; or, with its contents, only
  // what errors call it. Or else:
  std::string config;
  std::string config_contents;
  // `NAME[:OUTPUT][:TYPE][:SIZES]` and `NAME[:OUTPUT]`. Where these leave
  // something open, the graph decides, and `note` hears how. For StableHLO,
  // a feed is `ARGUMENT:SIZES`, with the argument's name or number.
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  std::function<void(std::string_view message)> note;

  // Of a model that has signatures, unless there is a config or a fetch. The
  // feeds then only give shapes to its inputs.
  std::string signature;

  // If set, gets the constants that `lowering.min_weight_bytes` turns into the
  // last parameters, and the number of the first of those.
  std::function<void(size_t first, std::vector<Literal> values)> weights;

  // If set, gets the variables that are parameters, in the order of those.
  std::function<void(std::vector<GraphVariable> variables)> variables;

  // Its `owner`, `platform`, `audit`, `warn` and `cancellation` are ignored.
  // Without a `variable_value`, the variables of a SavedModel get theirs from
  // its checkpoint and its init op.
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
  // For a TensorFlow graph. Its feeds are for StableHLO too.
  GraphLoadOptions graph;
  // Heeded while a module is read and while a graph is lowered.
  const Cancellation* cancellation = nullptr;
  // Hears of the hints of nodes and ops that reach no instruction. Give the
  // same one to Compiler::Run, and it has the whole story.
  Audit* audit = nullptr;
  // The sizes of the arrays that the program will be given, in order. StableHLO
  // with symbolic shapes takes from them what the feeds leave open.
  std::vector<std::vector<int64_t>> input_dims;
  // Which of its platforms a program from `jax.export` or jax2tf is read for,
  // such as "tpu". By default the CPU if that is one of them, else the first.
  // StableHLO outside an `Exported` has no names for them, and takes an index.
  std::string platform;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_LOAD_OPTIONS_H_
