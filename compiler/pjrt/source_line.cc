#include "compiler/pjrt/source_line.h"

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "compiler/api/source_location.h"
#include "hlo/ir/module.h"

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
    absl::ConsumePrefix(&word, "%");
    if (!absl::ConsumeSuffix(&word, ":")) continue;
    if (const auto found = by_name.find(word); found != by_name.end())
      return found->second;
  }
  return nullptr;
}

}  // namespace

absl::Status WithSourceLine(const absl::Status& error, const Module& module) {
  const Instruction* instruction = FirstNamedIn(error.message(), module);
  if (instruction == nullptr) return error;
  std::string place(instruction->metadata().fields().op_name);
  if (const auto [file, line] = SourceOf(*instruction); !file.empty()) {
    const std::string position = absl::StrCat(file, ":", line);
    if (absl::StrContains(error.message(), position)) return error;
    place = place.empty() ? position : absl::StrCat(place, " (", position, ")");
  }
  if (place.empty()) return error;
  return {error.code(), absl::StrCat(error.message(), "\n  at ", place)};
}

}  // namespace hlopipe::pjrt
