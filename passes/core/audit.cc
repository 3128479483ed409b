#include "passes/core/audit.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/io/json.h"

namespace hlopipe {

std::string_view Name(AuditEvent::Kind kind) {
  constexpr std::string_view kNames[] = {
      "eliminated", "dead",    "overridden", "united",
      "duplicated", "blocked", "set",        "removed"};
  return kNames[static_cast<int>(kind)];
}

void Audit::Record(AuditEvent event) {
  if (keep_events_) events_.push_back(std::move(event));
}

void Audit::CountBlocked(std::string_view key, bool is_new_instruction) {
  ++blocked_by_key_[key];
  blocked_count_ += is_new_instruction;
}

std::string Audit::ToJson() const {
  const auto append_string = [](std::string* json, const std::string& value) {
    AppendJsonString(value, json);
  };
  std::string json = "{\"events\": [";
  for (const AuditEvent& event : events_) {
    absl::StrAppend(&json, &event == events_.data() ? "" : ",",
                    "\n  {\"pass\": ", JsonString(event.pass), ", \"kind\": \"",
                    Name(event.kind),
                    "\", \"instruction\": ", JsonString(event.instruction),
                    ", \"key\": ", JsonString(event.key), ", \"values\": [",
                    absl::StrJoin(event.values, ", ", append_string), "]}");
  }
  absl::StrAppend(&json, events_.empty() ? "" : "\n", "]}\n");
  return json;
}

}  // namespace hlopipe
