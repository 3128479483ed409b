#include "passes/check/required_attributes.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/ops/constants.h"

namespace hlopipe {

std::vector<const Instruction*> WorkOf(const Module& module) {
  std::vector<const Instruction*> work;
  std::vector<bool> reached(module.computation_id_limit());
  std::vector<const Computation*> computations = {module.entry()};
  for (size_t i = 0; i < computations.size(); ++i) {
    for (const Instruction* instruction : computations[i]->instructions()) {
      if (!IsPlumbing(instruction->opcode()) && !IsConstantValue(instruction))
        work.push_back(instruction);
      if (!CallsOnArrays(instruction->opcode())) continue;
      for (const Computation* callee : instruction->callees()) {
        if (!reached[callee->id()]) computations.push_back(callee);
        reached[callee->id()] = true;
      }
    }
  }
  return work;
}

absl::Status RequireAttributes(const Module& module,
                               absl::Span<const std::string> keys) {
  constexpr size_t kMaxListed = 20;
  if (keys.empty()) return absl::OkStatus();
  size_t count = 0;
  std::string list;
  for (const Instruction* instruction : WorkOf(module)) {
    std::vector<std::string_view> missing;
    absl::c_copy_if(keys, std::back_inserter(missing),
                    [&](std::string_view key) {
                      return !instruction->attributes().Find(key);
                    });
    if (missing.empty() || ++count > kMaxListed) continue;
    const std::string_view origin = instruction->metadata().fields().op_name;
    absl::StrAppend(&list, "\n  ", instruction->name(), " (",
                    instruction->opcode(), origin.empty() ? "" : " of ", origin,
                    ") lacks ", absl::StrJoin(missing, ", "));
  }
  if (count == 0) return absl::OkStatus();
  if (count > kMaxListed)
    absl::StrAppend(&list, "\n  and ", count - kMaxListed, " more");
  return MakeError(absl::StatusCode::kFailedPrecondition, count,
                   count == 1 ? " instruction lacks" : " instructions lack",
                   " required attributes:", list);
}

}  // namespace hlopipe
