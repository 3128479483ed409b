// Chooses among the platforms that JAX exported a program for. With several,
// the program branches on the index of one; see ReadStableHloOptions.

#ifndef HLOPIPE_HLO_STABLEHLO_PLATFORMS_H_
#define HLOPIPE_HLO_STABLEHLO_PLATFORMS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace hlopipe {

// The index of `wanted`, whatever its case. If that is empty, the index of the
// CPU, or else 0. Nullopt if there are not several.
absl::StatusOr<std::optional<int32_t>> ChoosePlatform(
    absl::Span<const std::string_view> platforms, std::string_view wanted);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_STABLEHLO_PLATFORMS_H_
