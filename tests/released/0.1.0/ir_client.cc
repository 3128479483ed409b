// What docs/embedding.md, docs/hlo-text.md and examples/backend show of reading
// and printing a module.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/api/hlopipe.h"
#include "tests/released/touch.h"

namespace hlopipe::released_0_1_0 {

void Read(const Instruction* i) {
  using enum Opcode;
  Touch(i->literal(), i->Get(field::kWindow), i->metadata(), i->sharding());
  for (const Opcode opcode : {kAdd, kConstant, kCopy, kDivide, kExp, kLogistic,
                              kNegate, kParameter, kWhile})
    Touch(i->is(opcode));
  for (size_t k = 0; k < i->num_operands(); ++k) Touch(i->operand(k));
  for (const Instruction* operand : i->operands()) Touch(operand);
  for (const Instruction* user : i->users()) Touch(user);
  const std::string_view hint = i->attributes().Find("device").value_or("0");
  Touch(absl::StrCat(i->name(), i->opcode(), i->shape(), hint));
}

void Walk(const Module& module) {
  std::vector<int> steps(module.instruction_id_limit());
  for (const Instruction* i : module.entry()->instructions()) ++steps[i->id()];
  for (const auto* computation : module.ComputationsInPostOrder())
    Touch(computation->instructions());
  Touch(module.instruction_count(), module.Count(Opcode::kWhile));
}

void PrintInEveryWay(const Module& module) {
  using enum OutputFormat;
  for (const OutputFormat format : {kText, kProto, kTextProto, kDot, kHtml})
    Touch(Print(module, format));
  using enum PrintOptions::Style;
  for (const auto style : {kLong, kShort, kCanonical}) {
    Touch(PrintModule(module, {.metadata = false,
                               .layouts = false,
                               .large_constants = false,
                               .style = style,
                               .canonical_names = true}));
  }
}

}  // namespace hlopipe::released_0_1_0
