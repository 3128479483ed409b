// What each frontend attribute allows when several instructions become one.
//
//   AttributePolicies policies;
//   HLOPIPE_RETURN_IF_ERROR(policies.Parse("layer=union,*=root"));

#ifndef HLOPIPE_PASSES_CORE_ATTRIBUTE_POLICY_H_
#define HLOPIPE_PASSES_CORE_ATTRIBUTE_POLICY_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"

namespace hlopipe {

enum class Policy {
  kKeep,   // Merge only equal values; a missing key counts as a value.
  kUnion,  // Values are comma-separated sets; merge them.
  kRoot,   // The root's value wins; a key that it lacks is taken over.
  kPin,    // About this very instruction: it is never rewritten.
  kAgree,  // Merge only equal values; a missing key takes the other's.
};

class AttributePolicies {
 public:
  // The key "*" stands for all that are neither set nor XLA's own.
  void Set(std::string_view key, Policy policy);

  // Sets `KEY=POLICY` pairs, separated by commas or lines. `#` starts a
  // comment.
  absl::Status Parse(std::string_view text);

  // Takes from `base` the policies of the keys, "*" too, that are not set here.
  void Inherit(const AttributePolicies& base);

  Policy Of(std::string_view key) const;
  // Whether the policy of `key` is that of "*".
  bool FollowsDefault(std::string_view key) const;

 private:
  absl::flat_hash_map<std::string, Policy> by_key_;
  std::optional<Policy> default_;
};

// Whether a pinned attribute of a call only describes the call, and may go with
// it when it is inlined: `composite.*`, `outlined.*`, and `inlineable` as
// `true` or `xla_early`.
bool GoesWithCall(std::string_view key, std::string_view value);

// Whether the instructions with one value of `key` make up a group, such as
// `_scheduling_group_id`. A copy of a member then joins that group too.
bool NamesGroup(std::string_view key);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_ATTRIBUTE_POLICY_H_
