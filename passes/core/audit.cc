#include "passes/core/audit.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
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
  // An event is a line, so that grep finds it whole. Printing them one by one
  // also keeps the tree of a large audit from being in memory all at once.
  std::string json = "{\"events\": [";
  for (const AuditEvent& event : events_) {
    const Json line = Json::Object({{"pass", event.pass},
                                    {"kind", Name(event.kind)},
                                    {"instruction", event.instruction},
                                    {"key", event.key},
                                    {"values", Json::Array(event.values)}});
    absl::StrAppend(&json, &event == events_.data() ? "\n  " : ",\n  ",
                    line.ToString(Json::Layout::kOneLine));
  }
  absl::StrAppend(&json, events_.empty() ? "" : "\n", "]}\n");
  return json;
}

}  // namespace hlopipe
