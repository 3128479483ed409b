// An hlo-opt for a chip that runs a model in stages. Its passes decide: they
// use the chip's dense layer, give all work a unit, and make a computation of
// each stage. model.py says with the hint `stage` what belongs to which.
//
//   stages-opt model.hlo --passes=chip --verify-each

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "compiler/api/hlopipe.h"
#include "hlo/ops/dot.h"
#include "passes/builder/backend_calls.h"
#include "tools/hlo_opt.h"

namespace {

using enum hlopipe::Opcode;
using hlopipe::Instruction, hlopipe::Rewriter;

// Whether a dot is [m, k] x [k, n].
bool IsMatrixProduct(const Instruction* dot) {
  const hlopipe::DotOperand lhs = hlopipe::DotView(dot).lhs();
  const hlopipe::DotOperand rhs = hlopipe::DotView(dot).rhs();
  return lhs.free == hlopipe::Dims{0} && lhs.contracting == hlopipe::Dims{1} &&
         rhs.contracting == hlopipe::Dims{0} && rhs.free == hlopipe::Dims{1};
}

// Whether a broadcast makes each row of a matrix the same vector.
bool RepeatsARow(const Instruction* broadcast) {
  return broadcast->dimensions() == hlopipe::Dims{1};
}

// max(dot(x, w) + broadcast(bias), 0) => dense_relu(x, w, bias)
bool UseDenseLayer(Instruction* root, Rewriter& rewriter) {
  namespace m = hlopipe::match;
  m::Var x, w, bias;
  const auto dot = m::Both(m::Op(kDot, x, w), m::Where(IsMatrixProduct));
  const auto rows = m::Both(m::Op(kBroadcast, bias), m::Where(RepeatsARow));
  const auto sum = m::Sole(m::Op(kAdd, m::Sole(dot), rows));
  const m::Matched matched = m::Match(root, m::Op(kMaximum, sum, m::Splat(0)));
  return matched && ReplaceByCustomCall(rewriter, "dense_relu", {x, w, bias},
                                        matched.absorbed());
}

// Sets `unit` on the work that has none.
class AssignUnits : public hlopipe::Pass {
 public:
  explicit AssignUnits(std::vector<std::string> matrix_opcodes)
      : matrix_opcodes_(std::move(matrix_opcodes)) {}

  std::string_view name() const override { return "assign-units"; }

  absl::Status Run(Rewriter& rewriter) const override {
    for (const auto* computation : rewriter.module().computations()) {
      for (Instruction* instruction : computation->instructions()) {
        if (IsWork(instruction) && !instruction->attributes().Find("unit"))
          rewriter.SetHint(instruction, "unit", UnitFor(instruction));
      }
    }
    return absl::OkStatus();
  }

 private:
  static bool IsWork(const Instruction* instruction) {
    return !IsPlumbing(instruction->opcode()) && !instruction->is(kCall) &&
           ConstantOf(instruction) == nullptr;
  }

  std::string_view UnitFor(const Instruction* instruction) const {
    return absl::c_linear_search(matrix_opcodes_, Name(instruction->opcode()))
               ? "matrix"
               : "vector";
  }

  const std::vector<std::string> matrix_opcodes_;
};

// Moves the entry's instructions into one computation for each value of a hint.
class OutlineStages : public hlopipe::Pass {
 public:
  explicit OutlineStages(std::string key) : key_(std::move(key)) {}

  std::string_view name() const override { return "outline-stages"; }

  absl::Status Run(Rewriter& rewriter) const override {
    for (const auto& [stage, members] : Stages(rewriter.module())) {
      if (absl::c_all_of(members, IsOutlined)) continue;
      Instruction* call = rewriter.Outline(members, absl::StrCat(key_, stage));
      if (call == nullptr) {
        return hlopipe::Unimplemented(key_, " ", stage, ": ",
                                      rewriter.refusal()->ToString());
      }
      rewriter.SetHint(call, key_, stage);
    }
    return absl::OkStatus();
  }

 private:
  static bool IsOutlined(const Instruction* member) {
    return member->is(kCall) || IsPlumbing(member->opcode());
  }

  // JAX leaves some reshapes and broadcasts in the middle of a stage untagged,
  // so what has no stage joins that of its first reader.
  absl::btree_map<std::string_view, std::vector<Instruction*>> Stages(
      const hlopipe::Module& module) const {
    absl::btree_map<std::string_view, std::vector<Instruction*>> stages;
    std::vector<bool> has_joined(module.instruction_id_limit());
    for (Instruction* instruction : module.entry()->instructions()) {
      const auto stage = instruction->attributes().Find(key_);
      if (!stage || instruction->is(kParameter)) continue;
      std::vector<Instruction*>& members = stages[*stage];
      members.push_back(instruction);
      for (size_t i = members.size() - 1; i < members.size(); ++i) {
        for (Instruction* operand : members[i]->operands()) {
          if (operand->is(kParameter) || has_joined[operand->id()] ||
              operand->attributes().Find(key_))
            continue;
          has_joined[operand->id()] = true;
          members.push_back(operand);
        }
      }
    }
    return stages;
  }

  const std::string key_;
};

hlopipe::Compiler MakeCompiler() {
  using hlopipe::PassOption, hlopipe::PassOptionValues;
  hlopipe::Compiler compiler;
  compiler.AddRules("use-dense-layers", "Fuses a product, a bias and a ReLU.",
                    {{"dense-relu", {kMaximum}, UseDenseLayer}});
  compiler.passes().Add(
      "assign-units", "Gives all work a unit.",
      {{"matrix", PassOption::List{"dot", "custom-call"}, "its opcodes"}},
      [](const PassOptionValues& values) {
        return std::make_unique<AssignUnits>(values.List("matrix"));
      });
  compiler.passes().Add(
      "outline-stages", "Makes a computation of each stage.",
      {{"key", "stage", "the hint to go by"}},
      [](const PassOptionValues& values) {
        return std::make_unique<OutlineStages>(values.Text("key"));
      });
  compiler.passes().AddPipeline(
      "chip", "All that the chip needs.",
      "default,use-dense-layers,assign-units,outline-stages");
  return compiler;
}

}  // namespace

int main(int argc, char** argv) {
  return hlopipe::HloOptMain(argc, argv, MakeCompiler());
}
