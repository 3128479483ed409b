#include "compiler/pjrt/source_line.h"

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "hlo/ir/module.h"
#include "passes/core/describe.h"

namespace hlopipe::pjrt {
namespace {

const Instruction* FirstNamedIn(std::string_view message,
                                const Module& module) {
  absl::flat_hash_map<std::string_view, const Instruction*> by_name;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions())
      by_name.emplace(instruction->name(), instruction);
  }
  for (std::string_view word :
       absl::StrSplit(message, absl::ByAnyChar(" \n"))) {
    const bool has_sigil = absl::ConsumePrefix(&word, "%");
    if (!absl::ConsumeSuffix(&word, ":") && !has_sigil) continue;
    if (const auto found = by_name.find(word); found != by_name.end())
      return found->second;
  }
  return nullptr;
}

}  // namespace

absl::Status WithSourceLine(const absl::Status& error, const Module& module) {
  const Instruction* instruction = FirstNamedIn(error.message(), module);
  if (instruction == nullptr) return error;
  const std::string line = DescribeWithSource(instruction);
  if (absl::StrContains(error.message(), line)) return error;
  return {error.code(), absl::StrCat(error.message(), "\n  ", line)};
}

}  // namespace hlopipe::pjrt
