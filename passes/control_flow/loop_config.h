// Reads and extends the `backend_config` of a `while`. XLA keeps JSON there,
// but any other text may stand in its place.

#ifndef HLOPIPE_PASSES_CONTROL_FLOW_LOOP_CONFIG_H_
#define HLOPIPE_PASSES_CONTROL_FLOW_LOOP_CONFIG_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hlopipe {

// Whether `config` stays true if the elements of the loop's state are dropped
// or reordered. It does if it only counts trips; a member that we do not know
// may name an element by its number.
bool IgnoresElements(std::string_view config);

// Its `known_trip_count`, if it has one that is a count.
std::optional<int64_t> KnownTripCount(std::string_view config);

// Whether `config` is empty, or is a JSON object without a trip count.
bool MayAddTripCount(std::string_view config);

// Adds `known_trip_count` to a config for which MayAddTripCount holds. Its
// other members stay byte for byte.
std::string WithTripCount(std::string_view config, int64_t trips);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CONTROL_FLOW_LOOP_CONFIG_H_
