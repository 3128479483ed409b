#include "hlo/ops/custom_calls.h"

#include <string_view>
#include <utility>

#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ops/dimension_map.h"

namespace hlopipe {

void CustomCalls::Add(std::string_view name, CustomCallDefinition definition) {
  definitions_[name] = std::move(definition);
}

const CustomCallDefinition* CustomCalls::Find(
    const Instruction* instruction) const {
  if (!instruction->is(Opcode::kCustomCall)) return nullptr;
  const auto found =
      definitions_.find(instruction->Get(field::kCustomCallTarget));
  return found == definitions_.end() ? nullptr : &found->second;
}

DimensionMap DimensionMapOf(const Instruction* instruction,
                            const CustomCalls* calls) {
  const CustomCallDefinition* definition =
      calls == nullptr ? nullptr : calls->Find(instruction);
  const bool has_rule =
      definition != nullptr && definition->dimension_map &&
      (!definition->check || definition->check(instruction).ok());
  return has_rule ? definition->dimension_map(instruction)
                  : DimensionMap::Of(instruction);
}

}  // namespace hlopipe
