// Makes the arguments of a computation from whatever gives their arrays.

#ifndef HLOPIPE_HLO_EVAL_ARGUMENTS_H_
#define HLOPIPE_HLO_EVAL_ARGUMENTS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

using ArrayMaker = absl::FunctionRef<absl::StatusOr<Literal>(Shape)>;

// Asks `make` for each array in order, those inside tuples too. An error names
// the parameter.
absl::StatusOr<std::vector<Literal>> MakeArguments(const Computation* entry,
                                                   ArrayMaker make);
// The same for other `shapes` than the parameters have.
absl::StatusOr<std::vector<Literal>> MakeArguments(
    const Computation* entry, absl::Span<const Shape> shapes, ArrayMaker make);

// Has `set` give each element of `parts` its value. They are the array's
// elements or, if those are complex, their real and imaginary parts.
Literal GenerateArray(Shape shape,
                      absl::FunctionRef<void(Literal& parts, int64_t i)> set);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_ARGUMENTS_H_
