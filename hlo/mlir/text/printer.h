// Prints a tree as MLIR text, which MLIR with StableHLO and Shardy reads.
//
//     std::string text;
//     mir::PrintText(tree, {}, [&](std::string_view part) { text += part; });
//
// An op is printed generically if it has no usual syntax, or if that cannot say
// all of it. Several threads may print one tree.

#ifndef HLOPIPE_HLO_MLIR_TEXT_PRINTER_H_
#define HLOPIPE_HLO_MLIR_TEXT_PRINTER_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {

struct PrintOptions {
  bool generic = false;    // Every op in the generic syntax.
  bool locations = false;  // As aliases, which follow the module.
};

// Hands the text to `write` in parts.
void PrintText(const Tree& tree, const PrintOptions& options,
               absl::FunctionRef<void(std::string_view)> write);

// As MLIR prints it. Fails if the parts that it shares make it far too long.
absl::StatusOr<std::string> PrintAttributeText(const Attribute* attribute);

}  // namespace hlopipe::mir

#endif  // HLOPIPE_HLO_MLIR_TEXT_PRINTER_H_
