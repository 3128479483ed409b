#include "passes/core/audit.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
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
  // The layout is fixed, and is none that Json prints: an event is one line, so
  // that grep finds it whole. Most strings recur, and each is quoted only once.
  absl::flat_hash_map<std::string_view, std::string> quoted;
  const auto append_quoted = [&](std::string* json, std::string_view text) {
    std::string& known = quoted[text];
    if (known.empty()) known = Json(text).ToString();
    *json += known;
  };
  std::string json = "{\"events\": [";
  for (const AuditEvent& event : events_) {
    json += &event == events_.data() ? "\n" : ",\n";
    append_quoted(&json.append(R"(  {"pass": )"), event.pass);
    append_quoted(&json.append(R"(, "kind": )"), Name(event.kind));
    append_quoted(&json.append(R"(, "instruction": )"), event.instruction);
    append_quoted(&json.append(R"(, "key": )"), event.key);
    absl::StrAppend(&json, R"(, "values": [)",
                    absl::StrJoin(event.values, ", ", append_quoted), "]}");
  }
  absl::StrAppend(&json, events_.empty() ? "" : "\n", "]}\n");
  return json;
}

}  // namespace hlopipe
