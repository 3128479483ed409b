// Usage: xla_simplify INPUT OUTPUT. Has XLA do what `hlo-opt` does by default,
// and prints the seconds that this took. passes_benchmark.py builds it against
// the libraries of TensorFlow's package, since Bazel has no XLA.

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <memory>
#include <string>

#include "absl/strings/cord.h"
#include "tsl/platform/env.h"
#include "xla/debug_options_flags.h"
#include "xla/hlo/ir/hlo_module.h"
#include "xla/hlo/parser/hlo_parser.h"
#include "xla/hlo/pass/hlo_pass_fix.h"
#include "xla/hlo/pass/hlo_pass_pipeline.h"
#include "xla/hlo/transforms/simplifiers/algebraic_simplifier.h"
#include "xla/hlo/transforms/simplifiers/hlo_constant_folding.h"
#include "xla/hlo/transforms/simplifiers/hlo_dce.h"
#include "xla/hlo/transforms/simplifiers/reshape_mover.h"
#include "xla/hlo/transforms/simplifiers/sort_simplifier.h"
#include "xla/hlo/transforms/simplifiers/tuple_simplifier.h"
#include "xla/hlo/transforms/simplifiers/zero_sized_hlo_elimination.h"
#include "xla/service/call_inliner.h"
#include "xla/service/conditional_simplifier.h"
#include "xla/service/hlo_cse.h"
#include "xla/service/hlo_verifier.h"
#include "xla/service/while_loop_constant_sinking.h"
#include "xla/service/while_loop_simplifier.h"

namespace {

// Those of XLA's CPU compiler that know nothing of the processor, in its order.
void AddSimplifications(xla::HloPassPipeline& once) {
  once.AddPass<xla::CallInliner>();
  once.AddPass<xla::ZeroSizedHloElimination>();
  auto& repeated = once.AddPass<xla::HloPassFix<xla::HloPassPipeline>>("fix");
  xla::AlgebraicSimplifierOptions algebra;
  algebra.set_enable_dot_strength_reduction(false);
  repeated.AddPass<xla::AlgebraicSimplifier>(algebra);
  repeated.AddPass<xla::SortSimplifier>();
  repeated.AddPass<xla::HloDCE>();
  repeated.AddPass<xla::TupleSimplifier>();
  repeated.AddPass<xla::WhileLoopConstantSinking>();
  repeated.AddPass<xla::WhileLoopSimplifier>();
  repeated.AddPass<xla::ReshapeMover>();
  repeated.AddPass<xla::HloConstantFolding>();
  repeated.AddPass<xla::ConditionalSimplifier>();
  repeated.AddPass<xla::HloCSE>(/*is_layout_sensitive=*/false);
  once.AddPass<xla::HloDCE>();
}

std::unique_ptr<xla::HloModule> Read(const char* path) {
  std::string text;
  TF_CHECK_OK(tsl::ReadFileToString(tsl::Env::Default(), path, &text));
  return xla::ParseAndReturnUnverifiedModule(text).value();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  xla::HloPassPipeline pipeline("default");
  pipeline.AddPass<xla::HloVerifier>(/*layout_sensitive=*/false,
                                     /*allow_mixed_precision=*/true);
  AddSimplifications(pipeline);
  xla::GetDebugOptionsFromFlags();  // Its first call sets up.

  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<xla::HloModule> module = Read(argv[1]);
  TF_CHECK_OK(pipeline.Run(module.get()).status());
  xla::HloPrintOptions options;
  options.set_print_large_constants(true).set_print_operand_shape(false);
  std::ofstream(argv[2]) << module->ToCord(options);
  const std::chrono::duration<double> seconds =
      std::chrono::steady_clock::now() - start;
  std::cout << seconds.count() << std::endl;
  std::_Exit(0);  // To free the module is no part of the job.
}
