#include "passes/dynamic/padder.h"

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/status_macros.h"
#include "hlo/ops/dynamic_sizes.h"
#include "passes/core/instruction_index.h"
#include "passes/core/rewriter.h"
#include "passes/dynamic/padding_conversion.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Whether it is what the pass leaves in an entry that keeps its signature.
bool IsAtEdge(const Instruction* instruction) {
  if (IsSliceToDynamic(instruction->spec()))
    return instruction->shape().is_dynamic() &&
           !instruction->operand(0)->shape().is_dynamic();
  if (!IsPadToStatic(instruction->spec()))
    return IsPlumbing(instruction->opcode());
  const Instruction* source = instruction->operand(0);
  if (!source->shape().is_dynamic()) return false;
  while (source->is(kGetTupleElement)) source = source->operand(0);
  return source->is(kParameter);
}

// The quick question: whoever reads a dynamic shape is found at its source.
bool MayBringSizes(const Instruction* instruction) {
  return instruction->shape().is_dynamic() || instruction->is(kCustomCall) ||
         instruction->is(kSetDimensionSize) || instruction->is(kDynamicReshape);
}

bool NeedsPadding(const Module& module, PaddedEntry entry) {
  for (const Computation* computation : module.computations()) {
    const bool has_edges =
        entry == PaddedEntry::kKeepsSignature && computation == module.entry();
    bool has_sizes = false;
    for (const Instruction* instruction : computation->instructions()) {
      if (!has_sizes && !MayBringSizes(instruction)) continue;
      if (!dynamic_internal::HasToDoWithSizes(instruction)) continue;
      if (!has_edges || !IsAtEdge(instruction)) return true;
      has_sizes = true;
    }
  }
  return false;
}

// A fusion must use all its operands, and may have needed only the sizes of
// one.
void DropUnusedOperands(Instruction* fusion, Rewriter& rewriter) {
  const Computation* body = fusion->callee();
  std::vector<Instruction*> used, operands;
  for (size_t i = 0; i < fusion->num_operands(); ++i) {
    Instruction* parameter = body->parameter(i);
    if (parameter->num_uses() == 0 && !parameter->is_root()) continue;
    used.push_back(parameter);
    operands.push_back(fusion->operand(i));
  }
  if (used.size() == fusion->num_operands()) return;
  rewriter.Begin(fusion, "drop-unused-operands");
  Computation* const smaller[] = {
      rewriter.NewComputationWith(body, used, [&](Instructions parameters) {
        std::vector<Instruction*> arguments(fusion->num_operands());
        for (size_t i = 0; i < used.size(); ++i)
          arguments[used[i]->Get(field::kParameterNumber)] = parameters[i];
        return rewriter.CopyBody(body, arguments);
      })};
  const Properties fields =
      PropertiesBuilder(rewriter.context(), fusion->properties())
          .Clear(Field::kOutputToOperandAliasing)
          .Build();
  rewriter.ReplaceUnguarded(rewriter.CopyAs(
      fusion, {kFusion, fusion->shape(), operands, fields, smaller}));
}

class DynamicPadder : public Pass {
 public:
  explicit DynamicPadder(PaddedEntry entry) : entry_(entry) {}

  std::string_view name() const override { return "dynamic-padder"; }
  bool is_idempotent() const override { return true; }
  absl::Status Run(Rewriter& rewriter) const override {
    return PadDynamicShapes(rewriter, entry_);
  }

 private:
  const PaddedEntry entry_;
};

}  // namespace

absl::Status PadDynamicShapes(Rewriter& rewriter, PaddedEntry entry) {
  if (!NeedsPadding(rewriter.module(), entry)) return absl::OkStatus();
  HLOPIPE_RETURN_IF_ERROR(dynamic_internal::ConvertToStatic(rewriter, entry));
  if (rewriter.module().Count(kFusion) == 0) return absl::OkStatus();
  for (const Computation* computation :
       IndexOf(rewriter).ComputationsInPostOrder()) {
    for (Instruction* fusion : IndexOf(rewriter).Find(computation, {kFusion}))
      DropUnusedOperands(fusion, rewriter);
  }
  return absl::OkStatus();
}

void RegisterDynamicPadder(PassRegistry& registry) {
  registry.Add(
      "dynamic-padder",
      "Makes bounded dynamic dimensions static, with sizes and masks.",
      {{"static_entry", 0,
        "the entry too takes and gives padded arrays and their sizes"}},
      [](const PassOptionValues& values) {
        return std::make_unique<DynamicPadder>(
            values.Number("static_entry") != 0 ? PaddedEntry::kStatic
                                               : PaddedEntry::kKeepsSignature);
      });
}

}  // namespace hlopipe
