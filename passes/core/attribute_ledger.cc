#include "passes/core/attribute_ledger.h"

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_set.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "hlo/ir/computation.h"

namespace hlopipe {
namespace {

using Kind = AuditEvent::Kind;

// Only under `union` does a value have several.
absl::btree_set<std::string_view> LabelsOf(Policy policy,
                                           std::string_view value) {
  if (policy != Policy::kUnion) return {value};
  return absl::StrSplit(value, ',', absl::SkipEmpty());
}

std::string UnionOf(std::string_view a, std::string_view b) {
  absl::btree_set<std::string_view> labels = LabelsOf(Policy::kUnion, a);
  labels.merge(LabelsOf(Policy::kUnion, b));
  return absl::StrJoin(labels, ",");
}

}  // namespace

AttributeLedger::Parts AttributeLedger::PartsOf(AttributeSet set) {
  const auto [entry, is_new] = parts_.try_emplace(set);
  if (!is_new) return entry->second;
  std::vector<AttributeSet::Entry> pinned, kept, agreed, unpinned, unique;
  for (const Attribute& attribute : set) {
    const AttributeSet::Entry pair = {attribute.key.view(),
                                      attribute.value.view()};
    const Policy policy = policies_.Of(pair.first);
    (policy == Policy::kPin ? pinned : unpinned).push_back(pair);
    if (policy == Policy::kKeep) kept.push_back(pair);
    if (policy == Policy::kAgree) agreed.push_back(pair);
    if (policy == Policy::kPin || NamesGroup(pair.first))
      unique.push_back(pair);
  }
  return entry->second = {AttributeSet::Get(context_, pinned),
                          AttributeSet::Get(context_, kept),
                          AttributeSet::Get(context_, agreed),
                          AttributeSet::Get(context_, unpinned),
                          AttributeSet::Get(context_, unique)};
}

bool AttributeLedger::MayMerge(const Instruction* root, AttributeSet ours,
                               AttributeSet theirs) {
  if (ours == theirs) return true;
  AttributeSet our_terms = Kept(ours), their_terms = Kept(theirs);
  for (const Attribute& attribute : Agreed(ours)) {
    const std::string_view key = attribute.key.view();
    if (const std::optional<std::string_view> value = theirs.Find(key)) {
      our_terms = our_terms.With(context_, key, attribute.value.view());
      their_terms = their_terms.With(context_, key, *value);
    }
  }
  if (our_terms == their_terms) return true;
  RecordBlocked(root, our_terms, their_terms);
  return false;
}

AttributeSet AttributeLedger::Merge(AttributeSet root, AttributeSet absorbed) {
  if (root == absorbed || absorbed.empty()) return root;
  if (root.empty()) return absorbed;
  const auto [entry, is_new] = merges_.try_emplace({root, absorbed});
  if (!is_new) return entry->second;
  AttributeSet merged = absorbed.OverlaidWith(context_, root);
  for (const Attribute& attribute : absorbed) {
    const std::string_view key = attribute.key.view();
    const std::string_view ours = *merged.Find(key);
    if (ours != attribute.value.view() && policies_.Of(key) == Policy::kUnion)
      merged =
          merged.With(context_, key, UnionOf(ours, attribute.value.view()));
  }
  return entry->second = merged;
}

void AttributeLedger::RecordMerge(AttributeSet root,
                                  const Instruction* absorbed) {
  if (!recording() || root == absorbed->attributes()) return;
  for (const Attribute& attribute : absorbed->attributes()) {
    const std::string_view key = attribute.key.view();
    const std::string_view theirs = attribute.value.view();
    const std::string_view ours = root.Find(key).value_or(theirs);
    if (ours == theirs) continue;
    if (policies_.Of(key) == Policy::kUnion) {
      Record(Kind::kUnited, absorbed, key,
             {ours, theirs, UnionOf(ours, theirs)});
    } else {
      Record(Kind::kOverridden, absorbed, key, {ours, theirs});
    }
  }
}

void AttributeLedger::Record(Kind kind, const Instruction* instruction,
                             AttributeSet set) {
  if (!recording()) return;
  for (const Attribute& attribute : set)
    Record(kind, instruction, attribute.key.view(), {attribute.value.view()});
}

void AttributeLedger::RecordShadowing(const Instruction* instruction,
                                      AttributeSet outer, AttributeSet inner) {
  if (!recording()) return;
  for (const Attribute& attribute : outer) {
    const std::optional<std::string_view> own =
        inner.Find(attribute.key.view());
    if (own && own != attribute.value.view())
      Record(Kind::kOverridden, instruction, attribute.key.view(),
             {own, attribute.value.view()});
  }
}

void AttributeLedger::RecordDefusing(const Instruction* fusion,
                                     AttributeSet passed_on) {
  if (!recording()) return;
  for (const Attribute& attribute : Unpinned(fusion->attributes())) {
    const std::string_view key = attribute.key.view();
    if (passed_on.Find(key)) continue;
    absl::btree_set<std::string_view> had;
    for (const Instruction* member : fusion->callee()->instructions()) {
      if (const auto value = member->attributes().Find(key))
        had.merge(LabelsOf(policies_.Of(key), *value));
    }
    if (!absl::c_includes(had,
                          LabelsOf(policies_.Of(key), attribute.value.view())))
      Record(Kind::kEliminated, fusion, key, {attribute.value.view()});
  }
}

void AttributeLedger::RecordDecision(const Instruction* instruction,
                                     std::string_view key,
                                     std::optional<std::string_view> value) {
  if (recording())
    Record(value ? Kind::kSet : Kind::kRemoved, instruction, key,
           {value, instruction->attributes().Find(key)});
}

void AttributeLedger::RecordBlocked(const Instruction* root, AttributeSet ours,
                                    AttributeSet theirs) {
  if (audit_ == nullptr) return;
  for (AttributeSet set : {ours, theirs}) {
    for (const Attribute& attribute : set) {
      const std::string_view key = attribute.key.view();
      if (ours.Find(key) == theirs.Find(key) ||
          !blocked_.emplace(root->id(), attribute.key).second)
        continue;
      audit_->CountBlocked(
          key, blocked_.emplace(root->id(), InternedString()).second);
      if (recording())
        Record(Kind::kBlocked, root, key, {ours.Find(key), theirs.Find(key)});
    }
  }
}

void AttributeLedger::Record(
    Kind kind, const Instruction* instruction, std::string_view key,
    std::initializer_list<std::optional<std::string_view>> values) {
  AuditEvent event = {std::string(pass_), kind,
                      std::string(instruction->name()), std::string(key)};
  for (const std::optional<std::string_view>& value : values) {
    if (value) event.values.emplace_back(*value);
  }
  audit_->Record(std::move(event));
}

}  // namespace hlopipe
