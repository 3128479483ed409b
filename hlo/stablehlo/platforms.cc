#include "hlo/stablehlo/platforms.h"

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"

namespace hlopipe {

absl::StatusOr<std::optional<int32_t>> ChoosePlatform(
    absl::Span<const std::string_view> platforms, std::string_view wanted) {
  const auto* found = absl::c_find_if(platforms, [&](std::string_view name) {
    return absl::EqualsIgnoreCase(name, wanted.empty() ? "cpu" : wanted);
  });
  if (found == platforms.end() && !wanted.empty() && !platforms.empty()) {
    return NotFound("it was exported for ", absl::StrJoin(platforms, ", "),
                    ", and not for the platform '", wanted, "'");
  }
  if (platforms.size() < 2) return std::nullopt;
  return found == platforms.end() ? 0 : found - platforms.begin();
}

}  // namespace hlopipe
