// Removes types in a test, under the contract, and compares values on arguments
// that are awkward for pairs and for narrow types.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_TYPES_TESTING_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_TYPES_TESTING_H_

#include <initializer_list>
#include <string_view>

#include "hlo/eval/closeness.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "passes/core/registry.h"
#include "passes/core/target.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe::types_internal {

Target Without(std::initializer_list<ElementType> types);

// The built-in passes, `types` for LegalizeTypes, and `widen` for
// ComputeInWiderType.
const PassRegistry& TestPasses();

// Runs `pass`, and expects a module that is legal and has nothing dead.
PassRun Legalize(const Target& target, std::string_view hlo,
                 std::string_view pass = "types");

// The same, and it must also give the values that it did.
PassRun ExpectSameValues(const Target& target, std::string_view hlo,
                         Closeness closeness = Closeness::kExact,
                         std::string_view pass = "types");

// `hlo` as RunPasses takes it, evaluated.
Literal Evaluate(std::string_view hlo, absl::Span<const Literal> arguments);
Literal Evaluate(const Module& module, absl::Span<const Literal> arguments);

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_TYPES_TESTING_H_
