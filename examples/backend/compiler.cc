// The chip's own passes, its TensorFlow op, and its pipeline.

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "chip.h"
#include "passes/builder/backend_calls.h"

namespace chip {
namespace {

using enum hlopipe::Opcode;
using hlopipe::Instruction, hlopipe::Rewriter, hlopipe::Rule;
namespace m = hlopipe::match;

// Gate(x, g) = x * (1 / (1 + exp(-g))). All of it gets the node's hints.
absl::Status LowerGate(hlopipe::KernelContext& ctx) {
  const hlopipe::XlaOp x = ctx.Input(0);
  const hlopipe::XlaOp one = ScalarLike(x, 1);
  return ctx.Return(x * (one / (one + Exp(-ctx.Input(1)))));
}

// 1 / (1 + exp(-x)) => logistic(x), which is one step of the vector unit.
bool UseLogistic(Instruction* root, Rewriter& rewriter) {
  m::Var x;
  const auto exp = m::Op(kExp, m::Op(kNegate, x));
  const m::Matched matched = m::Match(
      root, m::Op(kDivide, m::Splat(1), m::Op(kAdd, m::Splat(1), exp)));
  return matched &&
         rewriter.Replace(rewriter.Unary(kLogistic, x), matched.absorbed());
}

// max(dot(x, w) + broadcast(bias), 0) => chip.dense(x, w, bias)
bool UseDense(Instruction* root, Rewriter& rewriter) {
  m::Var x, w, bias, dot, rows;
  const auto sum = m::Op(kAdd, m::Sole(m::Both(dot, m::Op(kDot, x, w))),
                         m::Both(rows, m::Op(kBroadcast, bias)));
  const m::Matched matched =
      m::Match(root, m::Op(kMaximum, m::Sole(sum), m::Splat(0)));
  return matched && rewriter.target()->IsLegal(dot) &&
         rows->dimensions() == hlopipe::Dims{1} &&
         ReplaceByCustomCall(rewriter, kDense, {x, w, bias},
                             matched.absorbed());
}

// The hint `split="d"` becomes a sharding that cuts dimension d over the cores.
class SplitByHints : public hlopipe::Pass {
 public:
  std::string_view name() const override { return "split-by-hints"; }

  absl::Status Run(Rewriter& rewriter) const override {
    for (const auto* computation : rewriter.module().computations()) {
      for (Instruction* value : computation->instructions()) {
        if (const auto hint = value->attributes().Find("split"))
          HLOPIPE_RETURN_IF_ERROR(Split(value, *hint, rewriter));
      }
    }
    return absl::OkStatus();
  }

 private:
  static absl::Status Split(Instruction* value, std::string_view hint,
                            Rewriter& rewriter) {
    hlopipe::DimVector grid(value->shape().rank(), 1);
    size_t dim = 0;
    if (!absl::SimpleAtoi(hint, &dim) || dim >= grid.size())
      return hlopipe::InvalidArgument(value->name(), " has no dimension ",
                                      hint);
    grid[dim] = kCores;
    HLOPIPE_ASSIGN_OR_RETURN(const auto cores,
                             hlopipe::DeviceList::Iota({kCores}));
    HLOPIPE_ASSIGN_OR_RETURN(
        const auto pieces,
        hlopipe::Sharding::Tiled(rewriter.context(), grid, cores));
    if (rewriter.SetSharding(value, pieces))
      rewriter.RemoveHint(value, "split");
    return absl::OkStatus();
  }
};

}  // namespace

absl::StatusOr<hlopipe::Compiler> MakeCompiler() {
  hlopipe::Compiler compiler;
  HLOPIPE_ASSIGN_OR_RETURN(hlopipe::Target target, MakeTarget());
  compiler.SetTarget(std::move(target));
  HLOPIPE_RETURN_IF_ERROR(compiler.AddOp(
      "Gate(x: T, gate: T) -> (y: T) [T: type{floats}]", LowerGate));
  // Work may merge across layers, which are only labels.
  compiler.policies().Set("layer", hlopipe::Policy::kUnion);

  compiler.AddRules("use-units", "Uses the special steps of the chip's units.",
                    {{"logistic", {kDivide}, UseLogistic, Rule::kInexact},
                     {"dense", {kMaximum}, UseDense, Rule::kInexact}});
  compiler.passes().Add("split-by-hints", "Cuts values over the cores.",
                        []() -> std::unique_ptr<hlopipe::Pass> {
                          return std::make_unique<SplitByHints>();
                        });
  compiler.passes().AddPipeline("fit-core", "Makes the program of one core.",
                                "legalize,default,use-units,place");
  compiler.passes().AddPipeline("compile", "All that the chip needs.",
                                "split-by-hints,default,spmd,fit-core");
  return compiler;
}

}  // namespace chip
