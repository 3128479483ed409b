// What an archive holds for a run: the arrays of a program's parameters or of
// its result, in order, with tuples flattened and tokens left out.

#ifndef HLOPIPE_HLO_NPZ_VALUES_H_
#define HLOPIPE_HLO_NPZ_VALUES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/literal.h"
#include "hlo/npz/npz.h"

namespace hlopipe {

int64_t CountInputArrays(const Computation* entry);

// The sizes of the arrays arr_0, arr_1, ..., up to the first that is missing.
std::vector<std::vector<int64_t>> InputDims(absl::Span<const NpzArray> arrays);

// Makes the arguments of `entry` from the arrays arr_0, arr_1, ..., all of
// which must be used.
absl::StatusOr<std::vector<Literal>> ArgumentsFromArrays(
    const Computation* entry, absl::Span<const NpzArray> arrays);

// Floats are in [-1, 1] and integers in [0, 8), the same on every machine.
absl::StatusOr<std::vector<Literal>> RandomArguments(
    const Computation* entry, absl::Span<const Shape> shapes, uint64_t seed,
    int64_t max_bytes);

// Flattens `result` into arrays. Fails if they would take more than `max_bytes`
// once splats are written out.
absl::StatusOr<std::vector<NpzArray>> ResultArrays(const Literal& result,
                                                   int64_t max_bytes);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_NPZ_VALUES_H_
