#include "backend.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/api/hlopipe.h"

namespace board {
namespace {

using enum hlopipe::Opcode;
using hlopipe::Instruction, hlopipe::Rewriter, hlopipe::Rule;

std::string_view DeviceOf(const Instruction* instruction) {
  return instruction->attributes().Find("device").value_or("0");
}

// Gate(x, g) = x * (1 / (1 + exp(-g))). All of it gets the node's hints.
absl::Status LowerGate(hlopipe::KernelContext& ctx) {
  const hlopipe::XlaOp x = ctx.Input(0);
  const hlopipe::XlaOp one = ScalarLike(x, 1);
  return ctx.Return(x * (one / (one + Exp(-ctx.Input(1)))));
}

// 1 / (1 + exp(-x)) => logistic(x), for which the board has a unit.
bool UseLogisticUnit(Instruction* root, Rewriter& rewriter) {
  namespace m = hlopipe::match;
  m::Var x;
  const auto exp = m::Op(kExp, m::Op(kNegate, x));
  const m::Matched matched = m::Match(
      root, m::Op(kDivide, m::Splat(1), m::Op(kAdd, m::Splat(1), exp)));
  return matched &&
         rewriter.Replace(rewriter.Unary(kLogistic, x), matched.absorbed());
}

// f(x) => f(copy(x)), where x is on the other device. The copy inherits the
// hints of f, so it runs on the device that needs the value.
bool FetchOperand(Instruction* root, Rewriter& rewriter) {
  if (root->is(kCopy)) return false;
  for (size_t i = 0; i < root->num_operands(); ++i) {
    Instruction* operand = root->operand(i);
    if (DeviceOf(operand) != DeviceOf(root))
      return rewriter.ReplaceOperand(i, rewriter.Unary(kCopy, operand));
  }
  return false;
}

}  // namespace

absl::StatusOr<hlopipe::Compiler> MakeCompiler() {
  hlopipe::Compiler compiler;
  HLOPIPE_RETURN_IF_ERROR(compiler.AddOp(
      "Gate(x: T, gate: T) -> (y: T) [T: type{floats}]", LowerGate));
  compiler.AddRules("select-units", "Uses the board's special units.",
                    {{"logistic", {kDivide}, UseLogisticUnit, Rule::kInexact}});
  compiler.AddRules("partition", "Copies values between the devices.",
                    {{"fetch-operand", {}, FetchOperand, Rule::kAnyShape}});
  compiler.passes().AddPipeline("board", "All that the board needs.",
                                "default,select-units,partition,cse");
  // Work may merge across layers, which are labels, but not across devices.
  compiler.policies().Set("layer", hlopipe::Policy::kUnion);
  compiler.policies().Set("device", hlopipe::Policy::kKeep);
  return compiler;
}

// An instruction takes one step, once its operands and its device are ready.
absl::StatusOr<std::string> Schedule(const hlopipe::Module& module) {
  std::string lines[2] = {"device 0\n", "device 1\n"};
  int last_step[2] = {0, 0};
  std::vector<int> step_of(module.instruction_id_limit());
  for (const Instruction* instruction : module.entry()->instructions()) {
    const std::string_view hint = DeviceOf(instruction);
    if (hint != "0" && hint != "1")
      return hlopipe::InvalidArgument(instruction->name(),
                                      ": the board has no device ", hint);
    if (instruction->is(kParameter) || instruction->is(kConstant)) continue;
    const int device = hint == "1" ? 1 : 0;
    int& step = last_step[device];
    for (const Instruction* operand : instruction->operands())
      step = std::max(step, step_of[operand->id()]);
    step_of[instruction->id()] = ++step;
    absl::StrAppend(&lines[device], "  ", step, ": ", instruction->opcode(),
                    " ", instruction->shape(), " ",
                    instruction->attributes().Find("layer").value_or("-"),
                    "\n");
  }
  return lines[0] + lines[1];
}

}  // namespace board
