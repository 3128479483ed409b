#include "passes/compare/keys.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/suggest.h"
#include "hlo/ir/attribute_set.h"

namespace hlopipe {
namespace {

constexpr std::string_view kCompilersOwn[] = {
    "_xla_buffer_placement",
    "_xla_cse_safe_zero_operand",
    "_xla_disjoint_read_write_regions",
    "_xla_host_transfer_*",
    "_xla_log_tag",
    "_xla_multi_recv_count",
    "_xla_send_recv_*",
    "composite.*",
    "grad_x",
    "grad_y",
    "inlineable",
    "is_spmd_generated",
    "outlined.*",
    "xla.disjoint_read_write_regions",
    "xla.no_invariant_operands",
    "xla.sdy.*",
    "xla_cpu_*",
    "xla_disjoint_read_write_regions",
};

bool Fits(std::string_view pattern, std::string_view key) {
  return absl::ConsumeSuffix(&pattern, "*") ? key.starts_with(pattern)
                                            : key == pattern;
}

}  // namespace

bool IsCompilersOwnKey(std::string_view key) {
  return absl::c_any_of(kCompilersOwn, [&](std::string_view pattern) {
    return Fits(pattern, key);
  });
}

absl::Status KeyFilter::Add(std::string_view pattern) {
  std::string_view text = pattern;
  const bool selects = !absl::ConsumePrefix(&text, "-");
  if (text != "*" && !IsValidAttributeKey(absl::StripSuffix(text, "*")))
    return InvalidArgument("'", pattern, "' is not KEY, PREFIX* or -KEY");
  patterns_.push_back({std::string(text), selects});
  return absl::OkStatus();
}

bool KeyFilter::Selects(std::string_view key) const {
  std::optional<bool> selected;
  bool names_any = false;
  for (const Pattern& pattern : patterns_) {
    names_any |= pattern.selects;
    if (Fits(pattern.text, key)) selected = pattern.selects;
  }
  return selected.value_or(!names_any && !IsCompilersOwnKey(key));
}

absl::Status KeyFilter::CheckAgainst(
    const std::vector<std::string_view>& found) const {
  for (const Pattern& pattern : patterns_) {
    const auto fits = [&](std::string_view key) {
      return Fits(pattern.text, key);
    };
    if (pattern.selects && pattern.text != "*" &&
        absl::c_none_of(found, fits)) {
      return NotFound("no instruction has the key '", pattern.text, "'",
                      DidYouMean(pattern.text, found));
    }
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
