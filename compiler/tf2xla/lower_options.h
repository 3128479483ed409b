// How LowerGraph works. What the pointers refer to must outlive the call.

#ifndef HLOPIPE_COMPILER_TF2XLA_LOWER_OPTIONS_H_
#define HLOPIPE_COMPILER_TF2XLA_LOWER_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/base/cancellation.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

class AttributePolicies;
class Audit;
class KernelRegistry;
class OpRegistryInterface;

// The `pass` of the audit's events that come from lowering. Their `instruction`
// is the name of a node.
inline constexpr std::string_view kLoweringPass = "lower";

// Which variables become parameters and results, besides those that are fed or
// that the config names. The others are constants.
enum class ExposedVariables : uint8_t {
  kWritten,
  kAll,
  kNone,  // What the graph writes then lasts for one run.
};

// A variable of the graph that is a parameter of the module.
struct GraphVariable {
  // The user's name for it, with a suffix such as "_1" if another has that too.
  std::string name;
  int64_t parameter = 0;
  // Where the tuple of results has its new value, if it does.
  std::optional<int64_t> result;
  // What it starts from, if the model tells.
  std::optional<Literal> value;
  // Whether it is fed, or the config names it.
  bool is_requested = false;
};

struct LowerOptions {
  std::string module_name = "main";

  // Keeps the graph alive and unchanged. The module then shares the graph's
  // tensors instead of copying them.
  std::shared_ptr<const void> owner;

  // Null for the built-in ones.
  const OpRegistryInterface* ops = nullptr;
  const KernelRegistry* kernels = nullptr;
  // Tells which keys are pinned: a call or a loop keeps those to itself.
  const AttributePolicies* policies = nullptr;

  // The stored value of a variable; nullopt if there is none. `node` is the
  // name of its VarHandleOp or VariableV2. It is asked once for each variable
  // that the fetches need.
  std::function<absl::StatusOr<std::optional<Literal>>(std::string_view node)>
      variable_value;
  // The user's name for a variable; empty if that is the name of its node.
  std::function<std::string(std::string_view node)> variable_name;
  ExposedVariables exposed_variables = ExposedVariables::kWritten;

  // A tuple of the keys and the values of a lookup table; nullopt if nothing
  // initializes it. `name` is its shared name, or else that of its node.
  std::function<absl::StatusOr<std::optional<Literal>>(std::string_view name)>
      table_contents;
  // The only folder from which the initializers of tables may read files.
  std::string assets;

  // Which of its platforms an XlaCallModule is read for; see ChoosePlatform.
  std::string platform;

  // If set, constants of at least so many bytes become parameters.
  std::optional<int64_t> min_weight_bytes;

  // A function is lowered once for each call, so a small graph can ask for a
  // huge module. This is about how many nodes and instructions may come on top
  // of a multiple of the graph's own size.
  int64_t expansion_limit = int64_t{1} << 21;

  // Hears of the hints that reach no instruction, or that others override.
  Audit* audit = nullptr;
  // Hears of a sharding that fits none of its node's results, and of how many
  // assertions were left out.
  std::function<void(std::string_view message)> warn;

  // Asked every few nodes.
  const Cancellation* cancellation = nullptr;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_TF2XLA_LOWER_OPTIONS_H_
