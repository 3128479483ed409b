#include "hlo/text/legacy.h"

#include <optional>
#include <string_view>

#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::text_internal {

std::optional<Field> LegacyFieldNamed(Opcode opcode, std::string_view key) {
  if (opcode == Opcode::kCustomCall && (key == "to_apply" || key == "calls"))
    return Field::kCalledComputations;
  if (opcode == Opcode::kAllReduce && key == "all_reduce_id")
    return Field::kChannelId;
  return std::nullopt;
}

bool IsRedundantAttribute(Opcode opcode, std::string_view key) {
  switch (opcode) {
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
    case Opcode::kReduceScatter:
      return key == "mode";
    case Opcode::kAsyncDone:
    case Opcode::kAsyncUpdate:
      return key == "async_group_id" || key == "async_execution_thread" ||
             key == "calls";
    case Opcode::kAsyncStart:
      return key == "async_group_id";
    case Opcode::kRaggedAllToAll:
      return key == "dimensions";
    default:
      return false;
  }
}

}  // namespace hlopipe::text_internal
