#include "passes/check/history.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/suggest.h"

namespace hlopipe {
namespace {

using Kind = Change::Kind;

// A story stays readable, even of a constant that thousands were merged into.
constexpr size_t kMaxSteps = 40;
constexpr size_t kMaxNames = 8;

std::string Actor(std::string_view pass, std::string_view rule) {
  return rule.empty() ? std::string(pass) : absl::StrCat(pass, " (", rule, ")");
}

}  // namespace

History::History(const Module& module) {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions())
      LifeOf(instruction);
  }
}

History::Life& History::LifeOf(const Instruction* instruction) {
  if (instruction->id() >= lives_.size()) lives_.resize(instruction->id() + 1);
  Life& life = lives_[instruction->id()];
  if (life.instruction == nullptr)
    life = {instruction, instruction->attributes()};
  return life;
}

void History::OnRewrite(std::string_view pass, std::string_view rule,
                        const Instruction* root) {
  rewrites_.push_back({Actor(pass, rule), root});
}

void History::OnRefusal(std::string_view pass, std::string_view rule,
                        const Instruction* root, const Refusal& refusal) {
  std::vector<Attempt>& refused = LifeOf(root).refused;
  Attempt attempt = {Actor(pass, rule), refusal};
  if (refused.size() < kMaxSteps && !absl::c_linear_search(refused, attempt))
    refused.push_back(std::move(attempt));
}

bool History::IsFromInput(const Life& life) const {
  return life.gains.empty() || steps_[life.gains[0]].kind == Kind::kMerged ||
         steps_[life.gains[0]].kind == Kind::kDecided;
}

void History::OnChange(const Change& change) {
  Step step = {change.kind,
               rewrites_.size() - 1,
               change.result,
               {},
               std::string(change.key)};
  // Those that a forwarded value skips have a step of their own if they go.
  const size_t told =
      change.kind == Kind::kForwarded ? 1 : change.sources.size();
  for (const Instruction* source : change.sources.first(told)) {
    step.sources.push_back({source, source->attributes()});
    LifeOf(source).uses.push_back(steps_.size());
  }
  if (change.kind != Kind::kForwarded) {
    Life& life = LifeOf(change.result);
    (change.kind == Kind::kErased ? life.uses : life.gains)
        .push_back(steps_.size());
  }
  steps_.push_back(std::move(step));
}

std::string History::Describe(const Step& step, std::string_view mark) const {
  const Rewrite& rewrite = rewrites_[step.rewrite];
  const std::string result = absl::StrCat(mark, step.result->name());
  std::vector<std::string> sources;
  for (const Source& source :
       absl::MakeConstSpan(step.sources).subspan(0, kMaxNames))
    sources.push_back(absl::StrCat(mark, source.instruction->name()));
  if (step.sources.size() > kMaxNames) sources.emplace_back("more");
  switch (step.kind) {
    case Kind::kDerived:
      return absl::StrCat(rewrite.by, " made ", result, " from ",
                          absl::StrJoin(sources, " and "));
    case Kind::kCopied:
      return absl::StrCat(rewrite.by, " made ", result, " as a copy of ",
                          absl::StrJoin(sources, " in the scope of "));
    case Kind::kMerged:
      return absl::StrCat(rewrite.by, " merged ", sources[0], " into ", result);
    case Kind::kForwarded:
      return absl::StrCat(rewrite.by, " replaced ", sources[0], " by ", result,
                          ", which inherits nothing from it");
    case Kind::kWrapped:
      return absl::StrCat(rewrite.by, " made ", result, " when it outlined ",
                          sources[0]);
    case Kind::kDecided:
      return absl::StrCat(rewrite.by, " decided on ",
                          step.key.empty() ? "the sharding" : step.key, " of ",
                          result, sources.empty() ? "" : ", following ",
                          absl::StrJoin(sources, " and "));
    case Kind::kErased:
      return absl::StrCat(
          rewrite.by, " erased ", result,
          rewrite.root == step.result
              ? ""
              : absl::StrCat(", which nothing used once ", mark,
                             rewrite.root->name(), " was gone"));
  }
  return "";
}

std::vector<std::string> History::StepsOf(const Instruction* instruction,
                                          std::string_view mark) const {
  absl::btree_set<size_t> found;
  std::vector<const Instruction*> ancestors = {instruction};
  for (size_t i = 0; i < ancestors.size() && ancestors[i]->id() < lives_.size();
       ++i) {
    for (size_t index : lives_[ancestors[i]->id()].gains) {
      if (found.size() > kMaxSteps) break;
      if (!found.insert(index).second) continue;
      // It was not made from the neighbour whose sharding it follows.
      if (steps_[index].kind == Kind::kDecided) continue;
      for (const Source& source : steps_[index].sources)
        ancestors.push_back(source.instruction);
    }
  }
  std::vector<std::string> lines;
  for (size_t index : found) lines.push_back(Describe(steps_[index], mark));
  if (lines.size() > kMaxSteps) lines.back() = "(and more steps)";
  return lines;
}

std::string History::TraceAttribute(const Instruction* instruction,
                                    std::string_view key) const {
  std::vector<std::string_view> passes;
  std::string start = " in the input";
  for (size_t before = steps_.size();;) {
    const Life& life = lives_[instruction->id()];
    const auto decision =
        std::find_if(life.gains.rbegin(), life.gains.rend(), [&](size_t index) {
          return index < before && steps_[index].key == key;
        });
    if (decision != life.gains.rend()) {
      start =
          absl::StrCat(" as set by ", rewrites_[steps_[*decision].rewrite].by);
      break;
    }
    if (IsFromInput(life) && life.first_attributes.Find(key)) break;
    // The first step that brought the key; a root's or an original's value
    // wins.
    const auto has_key = [&](const Source& source) {
      return source.attributes.Find(key).has_value();
    };
    const auto gain = absl::c_find_if(life.gains, [&](size_t index) {
      return index < before && steps_[index].kind != Kind::kDecided &&
             absl::c_any_of(steps_[index].sources, has_key);
    });
    if (gain == life.gains.end()) break;
    before = *gain;
    instruction = absl::c_find_if(steps_[before].sources, has_key)->instruction;
    passes.push_back(rewrites_[steps_[before].rewrite].by);
  }
  absl::c_reverse(passes);
  return absl::StrCat("from ", instruction->name(), start,
                      passes.empty() ? "" : ", through ",
                      absl::StrJoin(passes, ", then "));
}

std::string History::TraceSharding(const Instruction* instruction) const {
  std::vector<const Instruction*> chain = {instruction};
  absl::flat_hash_set<const Instruction*> seen = {instruction};
  while (true) {
    const std::vector<size_t>& gains = lives_[chain.back()->id()].gains;
    const auto followed = absl::c_find_if(gains, [&](size_t index) {
      return steps_[index].kind == Kind::kDecided &&
             !steps_[index].sources.empty();
    });
    if (followed == gains.end()) break;
    const Instruction* source = steps_[*followed].sources[0].instruction;
    if (!seen.insert(source).second) break;
    chain.push_back(source);
  }
  if (chain.size() == 1) return "";
  std::vector<std::string_view> between;
  for (size_t i = chain.size() - 2; i > 0; --i)
    between.push_back(chain[i]->name());
  if (between.size() > kMaxNames) {
    between.erase(between.begin() + kMaxNames / 2,
                  between.end() - kMaxNames / 2);
    between.insert(between.begin() + kMaxNames / 2, "...");
  }
  return absl::StrCat("from ", chain.back()->name(),
                      between.empty() ? "" : ", through ",
                      absl::StrJoin(between, ", "));
}

std::string History::Explain(const Life& life) const {
  const Instruction* instruction = life.instruction;
  const std::string_view origin = instruction->metadata().fields().op_name;
  std::string text =
      absl::StrCat(instruction->name(), " (", instruction->opcode(),
                   origin.empty() ? "" : " of ", origin, ") is ",
                   instruction->is_erased()
                       ? "gone"
                       : absl::StrCat("in ", instruction->parent()->name()),
                   "\n");
  if (IsFromInput(life)) absl::StrAppend(&text, "  it was in the input\n");
  for (const std::string& line : StepsOf(instruction))
    absl::StrAppend(&text, "  ", line, "\n");
  for (size_t index : absl::MakeConstSpan(life.uses).last(
           std::min(life.uses.size(), kMaxSteps)))
    absl::StrAppend(&text, "  ", Describe(steps_[index]), "\n");
  for (const auto& [by, refusal] : life.refused)
    absl::StrAppend(&text, "  ", by, " was refused: ", refusal.ToString(),
                    "\n");
  if (const std::string trace = TraceSharding(instruction); !trace.empty())
    absl::StrAppend(&text, "  its sharding came ", trace, "\n");
  for (const Attribute& attribute : instruction->attributes()) {
    absl::StrAppend(&text, "  ", attribute.key.view(), "=\"",
                    absl::Utf8SafeCEscape(attribute.value.view()),
                    "\": ", TraceAttribute(instruction, attribute.key.view()),
                    "\n");
  }
  return text;
}

absl::StatusOr<std::string> History::Explain(std::string_view name) const {
  if (name.starts_with('%')) name.remove_prefix(1);
  std::string by_name, by_origin;
  std::vector<std::string_view> names;
  for (const Life& life : lives_) {
    if (life.instruction == nullptr) continue;
    names.push_back(life.instruction->name());
    if (names.back() == name) by_name += Explain(life);
    if (!name.empty() && life.instruction->metadata().fields().op_name == name)
      by_origin += Explain(life);
  }
  if (by_name.empty() && by_origin.empty())
    return NotFound("no instruction has, or had, the name or op_name '", name,
                    "'", DidYouMean(name, names));
  return by_name.empty() ? by_origin : by_name;
}

}  // namespace hlopipe
