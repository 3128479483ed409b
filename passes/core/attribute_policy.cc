#include "passes/core/attribute_policy.h"

#include <optional>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"
#include "hlo/ir/attribute_set.h"

namespace hlopipe {
namespace {

// Indexed by Policy.
constexpr std::string_view kPolicyNames[] = {"keep", "union", "root", "pin",
                                             "agree"};

// XLA's keys that label a piece of work, and whose value names a group.
constexpr std::string_view kGroupKeys[] = {
    "MAXIMAL_FUSE",         "MUST_FUSE",           "_scheduling_group_id",
    "collective_group_key", "mosaic_fusion_group",
};

// Its other keys that label a piece of work.
constexpr std::string_view kKeptKeys[] = {
    "FUSE_LIMIT",
    "_xla_compute_type",
    "_xla_cse_safe_zero_operand",
    "_xla_stream_annotation",
    "grad_x",
    "grad_y",
};

// XLA's keys that state a fact about one instruction.
constexpr std::string_view kPinnedKeys[] = {
    "_collectives_group",
    "_num_hyperparameters",
    "_num_slot_variables",
    "_xla_buffer_placement",
    "_xla_collective_matmul",
    "_xla_disable_loop_instr_hoisting",
    "_xla_disable_while_loop_copies",
    "_xla_disjoint_read_write_regions",
    "_xla_feature_width",
    "_xla_log_tag",
    "_xla_loop_unroll_strategy",
    "_xla_max_ids_per_partition",
    "_xla_max_unique_ids_per_partition",
    "_xla_max_valency",
    "_xla_multi_recv_count",
    "_xla_pad_value",
    "_xla_sample_count",
    "_xla_sharding_strategy",
    "_xla_table_id",
    "_xla_table_name",
    "_xla_vocab_size",
    "combiner_key",
    "inlineable",
    "is_pipelineable",
    "skip-simplify-while-loops_trip-count-one",
    "xla.disable_while_loop_dce",
    "xla.disjoint_read_write_regions",
    "xla.no_invariant_operands",
    "xla.pdl_launch",
    "xla.preserve_tuple_indices",
    "xla_allow_dce_side_effecting_op",
    "xla_disable_while_loop_copies",
    "xla_disable_while_loop_dce",
    "xla_disjoint_read_write_regions",
    "xla_preserve_tuple_indices",
};
constexpr std::string_view kPinnedPrefixes[] = {
    "_xla_host_transfer_", "_xla_quantization_", "_xla_send_recv_",
    "composite.", "xla.sdy."};

// The pass `outline` says with it which run a call holds.
constexpr std::string_view kOutlined = "outlined.";

std::optional<Policy> BuiltInPolicy(std::string_view key) {
  // Under another policy a merge would move a value into the wrong memory.
  if (key == "memory_space") return Policy::kKeep;
  if (NamesGroup(key) || absl::c_linear_search(kKeptKeys, key))
    return Policy::kKeep;
  const auto is_prefix = [&](std::string_view prefix) {
    return key.starts_with(prefix);
  };
  if (absl::c_linear_search(kPinnedKeys, key) ||
      absl::c_any_of(kPinnedPrefixes, is_prefix) || is_prefix(kOutlined))
    return Policy::kPin;
  return std::nullopt;
}

absl::Status ParsePair(std::string_view text, AttributePolicies& policies) {
  const std::pair<std::string_view, std::string_view> pair =
      absl::StrSplit(text, absl::MaxSplits('=', 1));
  const std::string_view key = absl::StripAsciiWhitespace(pair.first);
  const std::string_view name = absl::StripAsciiWhitespace(pair.second);
  if (name.empty()) return InvalidArgument("'", text, "' is not KEY=POLICY");
  if (key != "*" && !IsValidAttributeKey(key))
    return InvalidArgument("'", key, "' is neither an attribute key nor *");
  const auto* found = absl::c_find(kPolicyNames, name);
  if (found == std::end(kPolicyNames)) {
    return InvalidArgument("the policy of '", key,
                           "' must be keep, union, root, pin or agree, not '",
                           name, "'", DidYouMean(name, kPolicyNames));
  }
  policies.Set(key, static_cast<Policy>(found - kPolicyNames));
  return absl::OkStatus();
}

}  // namespace

void AttributePolicies::Set(std::string_view key, Policy policy) {
  (key == "*" ? default_.emplace() : by_key_[key]) = policy;
}

absl::Status AttributePolicies::Parse(std::string_view text) {
  const char line_end = absl::StrContains(text, '\n') ? '\n' : '\r';
  const bool has_lines = absl::StrContains(text, line_end);
  int number = 0;
  for (std::string_view line : absl::StrSplit(text, line_end)) {
    ++number;
    for (std::string_view pair : absl::StrSplit(line.substr(0, line.find('#')),
                                                ',', absl::SkipWhitespace())) {
      const absl::Status status =
          ParsePair(absl::StripAsciiWhitespace(pair), *this);
      HLOPIPE_RETURN_IF_ERROR(
          has_lines ? WithContext(status, absl::StrCat("line ", number))
                    : status);
    }
  }
  return absl::OkStatus();
}

void AttributePolicies::Inherit(const AttributePolicies& base) {
  by_key_.insert(base.by_key_.begin(), base.by_key_.end());
  if (!default_) default_ = base.default_;
}

Policy AttributePolicies::Of(std::string_view key) const {
  const auto found = by_key_.find(key);
  return found != by_key_.end()
             ? found->second
             : BuiltInPolicy(key).value_or(default_.value_or(Policy::kKeep));
}

bool AttributePolicies::FollowsDefault(std::string_view key) const {
  return !by_key_.contains(key) && !BuiltInPolicy(key);
}

bool GoesWithCall(std::string_view key, std::string_view value) {
  return key.starts_with("composite.") || key.starts_with(kOutlined) ||
         (key == "inlineable" && (value == "true" || value == "xla_early"));
}

bool NamesGroup(std::string_view key) {
  return absl::c_linear_search(kGroupKeys, key);
}

}  // namespace hlopipe
