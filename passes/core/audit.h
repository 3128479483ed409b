// The record of everything that passes did to frontend attributes, other than
// carrying them along.
//
//   Audit audit;
//   HLOPIPE_RETURN_IF_ERROR(pipeline.Run(module, {.audit = &audit}).status());
//   for (const AuditEvent& event : audit.events()) ...
//
// An audit owns its strings, so it may outlive the module.

#ifndef HLOPIPE_PASSES_CORE_AUDIT_H_
#define HLOPIPE_PASSES_CORE_AUDIT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"

namespace hlopipe {

struct AuditEvent {
  enum class Kind {
    kEliminated,  // An existing value took the instruction's place.
    kDead,        // The instruction was removed for lack of users.
    kOverridden,  // Another value won: values are the winner, then the loser.
    kUnited,      // Values are the two sets, then their union.
    kDuplicated,  // A pinned attribute, or the id of a group, was copied.
    kBlocked,     // A rewrite was not done: values are those that differ.
    kSet,         // A pass set it: values are the new one, then any old one.
    kRemoved,     // A pass removed it.
  };

  std::string pass;
  Kind kind;
  std::string instruction;
  std::string key;
  std::vector<std::string> values;
};

std::string_view Name(AuditEvent::Kind kind);

class Audit {
 public:
  // Without `keep_events` it only counts what was blocked, which is cheaper.
  explicit Audit(bool keep_events = true) : keep_events_(keep_events) {}

  bool keeps_events() const { return keep_events_; }
  const std::vector<AuditEvent>& events() const { return events_; }
  void Record(AuditEvent event);

  // How many instructions a policy kept from being rewritten: in all, and by
  // key.
  int64_t blocked_count() const { return blocked_count_; }
  const absl::btree_map<std::string, int64_t>& blocked_by_key() const {
    return blocked_by_key_;
  }
  void CountBlocked(std::string_view key, bool is_new_instruction);

  // {"events": [{"pass", "kind", "instruction", "key", "values"}, ...]}
  std::string ToJson() const;

 private:
  bool keep_events_;
  std::vector<AuditEvent> events_;
  int64_t blocked_count_ = 0;
  absl::btree_map<std::string, int64_t> blocked_by_key_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_AUDIT_H_
