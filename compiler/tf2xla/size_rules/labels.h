// Most ops treat the places along a dimension alike, or add them up. Their size
// rule is then their kernel at the bounds, and a pattern in the style of einsum
// that says where the sizes go:
//
//     kernels.AddSizeRule({"BiasAddGrad"}, Labelled("*c->c"));
//
//     a letter   a size, which is the same wherever the letter stands
//     .          a size that must be static
//     *          any number of sizes, which are the same wherever it stands,
//                but for scalars
//     ~          any number of sizes, which broadcast as in NumPy
//     _          any number of static sizes
//     [...]      an input whose values are those sizes
//     +          after the last input: all further ones are like it
//
// Inputs and outputs that the pattern leaves out are static. A dimension that
// some output lacks is padded with zeros.

#ifndef HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_LABELS_H_
#define HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_LABELS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/tf2xla/dynamic_context.h"
#include "compiler/tf2xla/kernel.h"

namespace hlopipe::size_rules {

enum class Zeroed : uint8_t {
  kWhatIsSummed,
  // For a kernel that iterates until all of a batch has converged.
  kAllPadding
};

// `given` are inputs that the caller has prepared, which may be dynamic.
absl::Status RunLabelled(const internal::DynamicContext& ctx,
                         std::string_view pattern,
                         internal::DynamicContext::Replacements given = {},
                         Zeroed zeroed = Zeroed::kWhatIsSummed);

KernelRegistry::SizeRule Labelled(std::string pattern,
                                  Zeroed zeroed = Zeroed::kWhatIsSummed);

}  // namespace hlopipe::size_rules

#endif  // HLOPIPE_COMPILER_TF2XLA_SIZE_RULES_LABELS_H_
