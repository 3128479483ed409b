#include "passes/compare/report.h"

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "hlo/io/json.h"

namespace hlopipe {
namespace {

using Kind = Finding::Kind;

std::string_view Name(Kind kind) {
  constexpr std::string_view kNames[] = {"lost", "changed", "leaked",
                                         "restored", "gone"};
  return kNames[static_cast<int>(kind)];
}

std::string_view Name(MatchBasis basis) {
  constexpr std::string_view kNames[] = {
      "none", "name", "origin", "structure", "position", "merge", "combined"};
  return kNames[static_cast<int>(basis)];
}

std::string_view Name(Finding::Rank rank) {
  constexpr std::string_view kNames[] = {"heavy", "light", "scope",
                                         "auxiliary"};
  return kNames[static_cast<int>(rank)];
}

std::string_view Title(Section section) {
  constexpr std::string_view kTitles[] = {
      "", "Hints that only a call or loop had",
      "On reshapes, conversions, indices, barriers and reducers",
      "Lost, but put back by a later pass", "Gone with their work"};
  return kTitles[static_cast<int>(section)];
}

struct Totals {
  explicit Totals(absl::Span<const Comparison> comparisons) {
    for (const Comparison& comparison : comparisons) {
      for (const Finding& finding : comparison.findings) {
        lost += finding.kind == Kind::kLost;
        changed += finding.kind == Kind::kChanged;
        leaked += finding.kind == Kind::kLeaked;
        gone += finding.kind == Kind::kGone;
        restored += finding.kind == Kind::kRestored;
        uncertain += finding.kind <= Kind::kLeaked && !finding.certain;
        on_work += finding.is_loss() && finding.is_on_work();
      }
      ignored_keys.insert(comparison.ignored_keys.begin(),
                          comparison.ignored_keys.end());
    }
  }

  int64_t lost = 0;
  int64_t changed = 0;
  int64_t leaked = 0;
  int64_t gone = 0;
  int64_t restored = 0;
  int64_t uncertain = 0;
  int64_t on_work = 0;  // Of those lost or changed.
  std::set<std::string_view> ignored_keys;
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
  if (!finding.scope.instruction.empty() &&
      finding.scope.instruction != before.instruction)
    absl::StrAppend(&line, " of ", SideToText(finding.scope, false));
  if (finding.basis == MatchBasis::kNone) {
    return absl::StrCat(line, ": ",
                        SideToText(finding.kind == Kind::kGone ? before : after,
                                   /*with_origin=*/true));
  }
  absl::StrAppend(&line, ": ", SideToText(before, /*with_origin=*/true));
  if (before.instruction != after.instruction ||
      before.opcode != after.opcode) {
    absl::StrAppend(
        &line,
        finding.basis == MatchBasis::kMerge      ? " merged into "
        : finding.basis == MatchBasis::kCombined ? " combined into "
                                                 : " -> ",
        SideToText(after, after.op_name != before.op_name &&
                              finding.basis != MatchBasis::kCombined));
  }
  if (!finding.certain)
    absl::StrAppend(&line, " [uncertain: matched by ", Name(finding.basis),
                    "]");
  return line;
}

// Findings that are told in one line, by the first of them.
struct Line {
  const Finding* finding;
  int64_t others = 0;
};

// One line for all that have one cause: the same scope, or the same operation
// of the user's.
std::vector<Line> Summarize(absl::Span<const Finding> findings) {
  std::vector<Line> lines;
  absl::flat_hash_map<std::tuple<Kind, std::string_view, std::string_view,
                                 std::string_view, std::string_view>,
                      size_t>
      causes;
  for (const Finding& finding : findings) {
    const std::string_view cause = finding.rank == Finding::Rank::kScope
                                       ? finding.scope.instruction
                                       : finding.before.op_name;
    const auto [entry, is_new] =
        causes.try_emplace({finding.kind, finding.key, finding.before.value,
                            finding.after.value, cause},
                           lines.size());
    if (is_new || cause.empty()) {
      lines.push_back({&finding});
    } else {
      ++lines[entry->second].others;
    }
  }
  return lines;
}

// `findings` are those of one dump in one section.
void AppendDump(std::string_view module, absl::Span<const Finding> findings,
                bool is_full, std::string& text) {
  constexpr size_t kMaxMinorLines = 3;
  const Finding& first = findings.front();
  absl::StrAppend(&text, module);
  if (!first.pass.empty()) absl::StrAppend(&text, ", after ", first.pass);
  if (!first.file.empty()) absl::StrAppend(&text, " (", first.file, ")");
  absl::StrAppend(&text, ":\n");
  if (is_full) {
    for (const Finding& finding : findings)
      absl::StrAppend(&text, "  ", FindingToText(finding), "\n");
    return;
  }
  std::vector<Line> lines = Summarize(findings);
  if (SectionOf(first) != Section::kWork && lines.size() > kMaxMinorLines)
    lines.resize(kMaxMinorLines);
  size_t untold = findings.size();
  for (const Line& line : lines) {
    absl::StrAppend(&text, "  ", FindingToText(*line.finding));
    if (line.others > 0)
      absl::StrAppend(&text, ", and ", line.others, " alike");
    absl::StrAppend(&text, "\n");
    untold -= 1 + line.others;
  }
  if (untold > 0) absl::StrAppend(&text, "  and ", untold, " more\n");
}

std::string SectionToText(absl::Span<const Comparison> comparisons,
                          Section section, bool is_full) {
  std::string text;
  for (const Comparison& comparison : comparisons) {
    absl::Span<const Finding> rest = comparison.findings;
    while (!rest.empty()) {
      const Finding& first = rest.front();
      const size_t count =
          absl::c_find_if(rest,
                          [&](const Finding& finding) {
                            return SectionOf(finding) != SectionOf(first) ||
                                   finding.file != first.file;
                          }) -
          rest.begin();
      if (SectionOf(first) == section)
        AppendDump(comparison.module, rest.first(count), is_full, text);
      rest.remove_prefix(count);
    }
  }
  return text;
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
       {"after",
        SideToJson(finding.after, finding.kind != Kind::kLost &&
                                      finding.kind != Kind::kRestored)},
       {"pass", Json::StringOrNullIfEmpty(finding.pass)},
       {"file", Json::StringOrNullIfEmpty(finding.file)},
       {"rank", Name(finding.rank)},
       {"scope", SideToJson(finding.scope, true)}});
}

Json ComparisonToJson(const Comparison& comparison) {
  return Json::Object(
      {{"module", comparison.module},
       {"findings", Json::Array(comparison.findings, FindingToJson)},
       {"compared_keys", Json::Array(comparison.compared_keys)},
       {"ignored_keys", Json::Array(comparison.ignored_keys)}});
}

}  // namespace

std::string ComparisonsToText(absl::Span<const Comparison> comparisons,
                              bool is_full) {
  std::string text;
  for (const Section section :
       {Section::kWork, Section::kScopes, Section::kAuxiliary,
        Section::kRestored, Section::kGone}) {
    if (section == Section::kGone && !is_full) continue;
    const std::string lines = SectionToText(comparisons, section, is_full);
    if (section != Section::kWork && !lines.empty())
      absl::StrAppend(&text, text.empty() ? "" : "\n", "# ", Title(section),
                      "\n");
    absl::StrAppend(&text, lines);
  }
  const Totals totals(comparisons);
  if (!totals.ignored_keys.empty()) {
    absl::StrAppend(&text,
                    "not compared: ", absl::StrJoin(totals.ignored_keys, ", "),
                    "\n");
  }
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
                                              {"gone", totals.gone},
                                              {"restored", totals.restored},
                                              {"on_work", totals.on_work}})}});
  return report.ToIndentedString();
}

}  // namespace hlopipe
