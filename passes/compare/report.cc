#include "passes/compare/report.h"

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "hlo/io/json.h"

namespace hlopipe {
namespace {

using Kind = Finding::Kind;

std::string_view Name(Kind kind) {
  constexpr std::string_view kNames[] = {"lost", "changed", "leaked", "gone"};
  return kNames[static_cast<int>(kind)];
}

std::string_view Name(MatchBasis basis) {
  constexpr std::string_view kNames[] = {"none",      "name",     "origin",
                                         "structure", "position", "merge"};
  return kNames[static_cast<int>(basis)];
}

struct Totals {
  explicit Totals(absl::Span<const Comparison> comparisons) {
    for (const Comparison& comparison : comparisons) {
      for (const Finding& finding : comparison.findings) {
        lost += finding.kind == Kind::kLost;
        changed += finding.kind == Kind::kChanged;
        leaked += finding.kind == Kind::kLeaked;
        gone += finding.kind == Kind::kGone;
        uncertain += finding.kind != Kind::kGone && !finding.certain;
      }
    }
  }

  int64_t lost = 0;
  int64_t changed = 0;
  int64_t leaked = 0;
  int64_t gone = 0;
  int64_t uncertain = 0;
};

std::string Quoted(std::string_view value) {
  return absl::StrCat("\"", absl::Utf8SafeCEscape(value), "\"");
}

std::string SideToText(const Finding::Side& side, bool with_origin) {
  const bool shows_origin = with_origin && !side.op_name.empty();
  return absl::StrCat(
      side.instruction, " (", side.opcode, shows_origin ? " of " : "",
      shows_origin ? absl::Utf8SafeCEscape(side.op_name) : "", ")");
}

std::string FindingToText(const Finding& finding) {
  const Finding::Side& before = finding.before;
  const Finding::Side& after = finding.after;
  std::string line = absl::StrCat(
      Name(finding.kind), " ", finding.key, "=",
      Quoted(finding.kind == Kind::kLeaked ? after.value : before.value));
  if (finding.kind == Kind::kChanged)
    absl::StrAppend(&line, " to ", Quoted(after.value));
  if (finding.basis == MatchBasis::kNone) {
    return absl::StrCat(line, ": ",
                        SideToText(finding.kind == Kind::kGone ? before : after,
                                   /*with_origin=*/true));
  }
  absl::StrAppend(&line, ": ", SideToText(before, /*with_origin=*/true));
  if (before.instruction != after.instruction) {
    absl::StrAppend(
        &line, finding.basis == MatchBasis::kMerge ? " merged into " : " -> ",
        SideToText(after, after.op_name != before.op_name));
  }
  if (!finding.certain)
    absl::StrAppend(&line, " [uncertain: matched by ", Name(finding.basis),
                    "]");
  return line;
}

Json SideToJson(const Finding::Side& side, bool has_value) {
  if (side.instruction.empty()) return nullptr;
  return Json::Object(
      {{"instruction", side.instruction},
       {"opcode", side.opcode},
       {"op_name", side.op_name},
       {"value", has_value ? Json(side.value) : Json(nullptr)}});
}

Json FindingToJson(const Finding& finding) {
  return Json::Object(
      {{"kind", Name(finding.kind)},
       {"key", finding.key},
       {"certain", finding.certain},
       {"match", Name(finding.basis)},
       {"before", SideToJson(finding.before, finding.kind != Kind::kLeaked)},
       {"after", SideToJson(finding.after, finding.kind != Kind::kLost)},
       {"pass", Json::StringOrNullIfEmpty(finding.pass)},
       {"file", Json::StringOrNullIfEmpty(finding.file)}});
}

Json ComparisonToJson(const Comparison& comparison) {
  return Json::Object(
      {{"module", comparison.module},
       {"findings", Json::Array(comparison.findings, FindingToJson)}});
}

}  // namespace

std::string ComparisonsToText(absl::Span<const Comparison> comparisons,
                              bool list_gone) {
  std::string text;
  for (const Comparison& comparison : comparisons) {
    const Finding* previous = nullptr;
    for (const Finding& finding : comparison.findings) {
      if (finding.kind == Kind::kGone && !list_gone) continue;
      if (previous == nullptr || previous->file != finding.file) {
        absl::StrAppend(&text, comparison.module);
        if (!finding.pass.empty())
          absl::StrAppend(&text, ", after ", finding.pass);
        if (!finding.file.empty())
          absl::StrAppend(&text, " (", finding.file, ")");
        absl::StrAppend(&text, ":\n");
      }
      absl::StrAppend(&text, "  ", FindingToText(finding), "\n");
      previous = &finding;
    }
  }
  const Totals totals(comparisons);
  absl::StrAppendFormat(&text, "%d lost, %d changed, %d leaked", totals.lost,
                        totals.changed, totals.leaked);
  if (totals.uncertain > 0)
    absl::StrAppendFormat(&text, " (%d uncertain)", totals.uncertain);
  absl::StrAppendFormat(&text, "; %d gone with their work\n", totals.gone);
  return text;
}

std::string ComparisonsToJson(absl::Span<const Comparison> comparisons) {
  const Totals totals(comparisons);
  const Json report =
      Json::Object({{"modules", Json::Array(comparisons, ComparisonToJson)},
                    {"summary", Json::Object({{"lost", totals.lost},
                                              {"changed", totals.changed},
                                              {"leaked", totals.leaked},
                                              {"uncertain", totals.uncertain},
                                              {"gone", totals.gone}})}});
  return report.ToIndentedString();
}

}  // namespace hlopipe
