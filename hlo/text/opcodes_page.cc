// Prints docs/opcodes.md.

#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {
namespace {

constexpr std::string_view kIntroduction = R"(# Opcodes

Generated from `hlo/ir/opcodes.inc` and `hlo/ir/fields.inc`. To refresh it:

    ./bazelw run //hlo/text:opcodes_page_refresh

Attributes in bold are required. Any instruction may also have `frontend_attributes`, `metadata`, `sharding`,
`control-predecessors`, `backend_config`, `statistics` and `origin`. [HLO text](hlo-text.md) describes the syntax,
and `hlo/ir/opcode.h` the traits.

| Opcode | Operands | Attributes | Traits |
|---|---|---|---|
)";

std::string Attributes(const OpcodeInfo& info) {
  std::vector<std::string> names;
  for (const FieldUse& use : info.fields) {
    const std::string_view name = Info(use.field).name;
    // These stand between the parentheses.
    if (name.empty() || &info == &Info(Opcode::kConstant)) continue;
    const char* const bold = use.presence == FieldUse::kRequired ? "**" : "";
    names.push_back(absl::StrCat(bold, "`", name, "`", bold));
  }
  return absl::StrJoin(names, ", ");
}

std::string Traits(const OpcodeInfo& info) {
  constexpr std::pair<OpcodeInfo::Trait, std::string_view> kNames[] = {
      {OpcodeInfo::kElementwise, "elementwise"},
      {OpcodeInfo::kRearranges, "rearranges"},
      {OpcodeInfo::kJoins, "joins"},
      {OpcodeInfo::kForwards, "forwards"},
      {OpcodeInfo::kPlumbing, "plumbing"},
      {OpcodeInfo::kConversion, "conversion"},
      {OpcodeInfo::kProduct, "product"},
      {OpcodeInfo::kAccumulates, "accumulates"},
      {OpcodeInfo::kMixedPrecision, "mixed precision"},
      {OpcodeInfo::kCostly, "costly"},
      {OpcodeInfo::kCommutative, "commutative"},
      {OpcodeInfo::kAssociative, "associative"},
      {OpcodeInfo::kIdentityZero, "identity 0"},
      {OpcodeInfo::kIdentityOne, "identity 1"},
      {OpcodeInfo::kIdentityAllOnes, "identity all ones"},
      {OpcodeInfo::kIdentityLowest, "identity lowest"},
      {OpcodeInfo::kIdentityHighest, "identity highest"},
      {OpcodeInfo::kSideEffect, "side effect"},
      {OpcodeInfo::kCollective, "collective"},
      {OpcodeInfo::kBarrier, "barrier"},
      {OpcodeInfo::kControlFlow, "control flow"},
      {OpcodeInfo::kWrapsCallee, "wraps callee"},
      {OpcodeInfo::kStartsAsync, "starts async"},
      {OpcodeInfo::kUpdatesAsync, "updates async"},
      {OpcodeInfo::kFinishesAsync, "finishes async"}};
  std::vector<std::string_view> names;
  for (const auto& [trait, name] : kNames) {
    if ((info.traits & trait) != 0) names.push_back(name);
  }
  return absl::StrJoin(names, ", ");
}

std::string Page() {
  std::string page(kIntroduction);
  for (const OpcodeInfo& info : kOpcodes) {
    if (info.name.empty()) continue;
    absl::StrAppend(
        &page, "| `", info.name, "` | ",
        info.arity == OpcodeInfo::kVariadic ? "any" : absl::StrCat(info.arity),
        " | ", Attributes(info), " | ", Traits(info), " |\n");
  }
  return page;
}

}  // namespace
}  // namespace hlopipe

int main() { std::cout << hlopipe::Page(); }
