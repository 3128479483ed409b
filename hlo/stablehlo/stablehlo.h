// Reads and writes StableHLO. docs/stablehlo.md describes both directions.
//
//     HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> module,
//                              ReadStableHlo(bytes, {.file_name = path}));
//     HLOPIPE_RETURN_IF_ERROR(PrintStableHlo(
//         *module, {}, [&](std::string_view text) { out->Append(text); }));
//
// An op's `mhlo.frontend_attributes` and its location are the hints and the
// metadata of its instructions. Threads may work on different modules at once.

#ifndef HLOPIPE_HLO_STABLEHLO_STABLEHLO_H_
#define HLOPIPE_HLO_STABLEHLO_STABLEHLO_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/cancellation.h"
#include "hlo/ir/module.h"

namespace hlopipe {

struct ReadStableHloOptions {
  // The sizes of an argument of `main` whose type leaves some open.
  struct Argument {
    // Its number, as "0" or "arg0", or the name that its location has.
    std::string name;
    std::vector<int64_t> dims;
  };

  // A hint that reaches no instruction, since its op leaves none.
  struct EliminatedHint {
    std::string_view op;  // The name in its location, or else its kind.
    std::string_view key;
    std::string_view value;
  };

  // A hint of a function or an op that gives way to one further inside.
  struct OverriddenHint {
    std::string_view op;
    std::string_view key;
    std::string_view winner;
    std::string_view loser;
  };

  std::string_view file_name = "<input>";
  std::vector<Argument> arguments;
  // Which of its platforms a program that JAX exported for several is to run
  // on. If it is given, the index is no argument of `main`, nor counted as one.
  std::optional<int32_t> platform_index;
  std::function<void(const EliminatedHint&)> on_eliminated;
  std::function<void(const OverriddenHint&)> on_overridden;
  // Hears once of each kind of thing that is left out.
  std::function<void(std::string_view message)> warn;
  // If set, it runs in place of VerifyModule and CheckXlaConstraints.
  std::function<absl::Status(const Module&)> verify;
  const Cancellation* cancellation = nullptr;
  // The sizes of the arrays that the module will be given, in order. They fill
  // in what the types and `arguments` leave open.
  std::vector<std::vector<int64_t>> input_dims;
  // The values of the first arguments of `main`, which must be integer scalars.
  // The module has constants in their place.
  std::vector<int64_t> leading_constants;
  bool checks_shape_assertions = true;
};

// `bytes` are MLIR text, bytecode or a portable artifact. The module has passed
// VerifyModule and CheckXlaConstraints, and does not point into them. An error
// names the line and column or, in bytecode, the op and its location.
absl::StatusOr<std::unique_ptr<Module>> ReadStableHlo(
    std::string_view bytes, const ReadStableHloOptions& options = {});

struct StableHloOptions {
  bool locations = true;
};

// Hands the text of a verified module to `sink` in chunks. The same module
// always gives the same bytes. If an instruction has no form that XLA reads,
// the error names it and has its ErrorSite, and `sink` is never called.
absl::Status PrintStableHlo(const Module& module,
                            const StableHloOptions& options,
                            absl::FunctionRef<void(std::string_view)> sink);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_STABLEHLO_STABLEHLO_H_
