#include "compiler/flags/contract_flags.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "compiler/flags/flags.h"
#include "hlo/base/status_macros.h"
#include "passes/check/contract_checker.h"
#include "passes/check/history.h"
#include "passes/check/required_attributes.h"
#include "passes/core/audit.h"

namespace hlopipe {
namespace {

// One line that says what the policies cost, and how to allow it.
std::string DescribeBlockedRewrites(const Audit& audit,
                                    const AttributePolicies& policies) {
  constexpr size_t kMaxKeys = 6;
  std::vector<std::string> keys;
  bool all_follow_default = true;
  for (const auto& [key, count] : audit.blocked_by_key()) {
    if (keys.size() < kMaxKeys) keys.push_back(key);
    all_follow_default &= policies.FollowsDefault(key);
  }
  const bool has_more = audit.blocked_by_key().size() > keys.size();
  return absl::StrFormat(
      "attribute policies blocked %d rewrite%s, for %s%s; "
      "--attr-policy='%s=root' would allow %s",
      audit.blocked_count(), audit.blocked_count() == 1 ? "" : "s",
      absl::StrJoin(keys, ", "), has_more ? " and more" : "",
      all_follow_default && has_more ? "*" : absl::StrJoin(keys, "=root,"),
      audit.blocked_count() == 1 ? "it" : "them");
}

// What became of the hints of a graph's node, or of an op of StableHLO, before
// any pass ran. Empty if they all reached its instructions.
std::string DescribeLoading(const Audit& audit, std::string_view name) {
  std::string lines;
  for (const AuditEvent& event : audit.events()) {
    const bool is_op = event.pass == kReadingPass;
    if ((!is_op && event.pass != kLoweringPass) || event.instruction != name)
      continue;
    if (lines.empty())
      lines = absl::StrCat(name, is_op ? " is an op of the program\n"
                                       : " is a node of the graph\n");
    absl::StrAppend(&lines, "  ", event.key, "=\"",
                    absl::Utf8SafeCEscape(event.values[0]), "\": ");
    if (event.kind == AuditEvent::Kind::kOverridden) {
      absl::StrAppend(&lines, "wins over its caller's \"",
                      absl::Utf8SafeCEscape(event.values[1]), "\"\n");
    } else if (event.kind == AuditEvent::Kind::kDuplicated) {
      absl::StrAppend(&lines, "duplicated, as the node is lowered again\n");
    } else if (event.kind == AuditEvent::Kind::kDead) {
      absl::StrAppend(&lines, "dead, as the fetches do not need the node\n");
    } else {
      absl::StrAppend(&lines, "eliminated, as the ", is_op ? "op" : "node",
                      " left no instruction\n");
    }
  }
  return lines;
}

}  // namespace

void ContractFlags::AddTo(CommandLine& command_line) {
  program_ = command_line.program();
  command_line.Section("Attributes")
      .Flag("audit=FILE", &audit_path_, "what became of attributes, as JSON")
      .Flag("explain=NAME", &explain_,
            "where an instruction came from, or why it is gone")
      .RareFlag("require-attributes=KEYS", &required_attributes_,
                "fail if any work ends up without these")
      .Flag("verify-each", &verify_each_,
            "check shapes and the attribute contract after each pass");
}

Audit ContractFlags::MakeAudit() const {
  return Audit(/*keep_events=*/!audit_path_.empty() || verify_each_ ||
               !explain_.empty());
}

absl::Status ContractFlags::RunChecked(const Compiler& compiler,
                                       const Pipeline& pipeline,
                                       RunOptions options,
                                       Module& module) const {
  ContractChecker checker(*options.audit, options.policies);
  // The verifier is the outermost hook, so that other hooks print a faulty
  // module before it is refused.
  if (verify_each_)
    options.instrumentation.insert(options.instrumentation.begin(), &checker);
  std::optional<History> history;
  if (!explain_.empty())
    options.instrumentation.push_back(&history.emplace(module));
  HLOPIPE_RETURN_IF_ERROR(compiler.Run(module, pipeline, options).status());

  if (options.audit->blocked_count() > 0 &&
      (!expects_many_modules_ || !audit_path_.empty()))
    PrintNote(program_,
              DescribeBlockedRewrites(*options.audit, options.policies));
  for (const std::string& name : explain_) {
    const std::string loading = DescribeLoading(*options.audit, name);
    const absl::StatusOr<std::string> story = history->Explain(name);
    if (loading.empty() && !expects_many_modules_)
      HLOPIPE_RETURN_IF_ERROR(story.status());
    WriteToStderr(absl::StrCat(loading, story.value_or("")));
  }
  return RequireAttributes(module, CommaSeparated(required_attributes_));
}

}  // namespace hlopipe
