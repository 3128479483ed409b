#include "compiler/cpu/codegen/optimize.h"

#include <utility>

#include "hlo/base/errors.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace hlopipe::cpu_internal {
namespace {

// A kernel is a plain nest of loops, for which this does as well as -O2 in a
// part of the time.
constexpr char kPasses[] =
    "globaldce,function("
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch),"
    "simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop(indvars,loop-idiom,loop-deletion),unroll-only-short-nests,"
    "loop-unroll<O2;no-partial;no-peeling;no-runtime;no-upperbound;"
    "full-unroll-max=7>,"
    "early-cse<memssa>,loop-mssa(licm),simplifycfg,"
    "interleave-only-folds,loop-vectorize,"
    "simplifycfg,instcombine<no-verify-fixpoint>,adce)";

// What remains of MLIR's descriptors would keep LLVM from its quick way to
// choose instructions.
constexpr char kColdPasses[] = "globaldce,function(instsimplify,adce)";

// A loop that is too short for a vector is written out, so that the one around
// it can be vectorized. Copies of a longer one would only take time to
// compile, so no loop around such a one is.
struct UnrollOnlyShortNests : llvm::PassInfoMixin<UnrollOnlyShortNests> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses) {
    constexpr unsigned kMostTrips = 7;  // As in kPasses.
    auto& evolution =
        analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
    for (llvm::Loop* loop : analyses.getResult<llvm::LoopAnalysis>(function)
                                .getLoopsInPreorder()) {
      const unsigned trips = evolution.getSmallConstantTripCount(loop);
      if (trips != 0 && trips <= kMostTrips) continue;
      // Each copy might lose its branch, as in a stack of a few arrays.
      if (loop->isInnermost() && loop->getNumBlocks() > 1) continue;
      for (llvm::Loop* outer = loop->getParentLoop(); outer != nullptr;
           outer = outer->getParentLoop())
        llvm::addStringMetadataToLoop(outer, "llvm.loop.unroll.count", 1);
    }
    return llvm::PreservedAnalyses::all();
  }
};

// Several vectors in each step hide the latency of a running sum. The steps of
// any other loop overlap in the CPU as they are, and copies of them would only
// take time to compile.
struct InterleaveOnlyFolds : llvm::PassInfoMixin<InterleaveOnlyFolds> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses) {
    for (llvm::Loop* loop : analyses.getResult<llvm::LoopAnalysis>(function)
                                .getLoopsInPreorder()) {
      if (loop->isInnermost() &&
          llvm::hasSingleElement(loop->getHeader()->phis()))
        llvm::addStringMetadataToLoop(loop, "llvm.loop.interleave.count", 1);
    }
    return llvm::PreservedAnalyses::all();
  }
};

}  // namespace

absl::Status Optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  builder.registerPipelineParsingCallback(
      [](llvm::StringRef name, llvm::FunctionPassManager& manager, auto) {
        if (name == "interleave-only-folds") {
          manager.addPass(InterleaveOnlyFolds());
        } else if (name == "unroll-only-short-nests") {
          manager.addPass(UnrollOnlyShortNests());
        } else {
          return false;
        }
        return true;
      });
  llvm::ModulePassManager passes;
  const bool is_cold = machine.getOptLevel() == llvm::CodeGenOptLevel::None;
  if (llvm::Error error =
          builder.parsePassPipeline(passes, is_cold ? kColdPasses : kPasses))
    return Internal(llvm::toString(std::move(error)));
  passes.run(module, modules);
  return absl::OkStatus();
}

}  // namespace hlopipe::cpu_internal
