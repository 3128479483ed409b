#include "passes/core/options.h"

#include <optional>
#include <string_view>

namespace hlopipe {

std::string_view Name(Numerics numerics) {
  switch (numerics) {
    case Numerics::kStrict:
      return "strict";
    case Numerics::kFast:
      return "fast";
    case Numerics::kDefault:
      break;
  }
  return "default";
}

std::optional<Numerics> NumericsNamed(std::string_view name) {
  for (Numerics numerics :
       {Numerics::kStrict, Numerics::kDefault, Numerics::kFast}) {
    if (Name(numerics) == name) return numerics;
  }
  return std::nullopt;
}

Numerics NumericsOf(const Instruction* instruction, Numerics of_run) {
  return instruction->attributes().Find("fast_math") == "true" ? Numerics::kFast
                                                               : of_run;
}

}  // namespace hlopipe
