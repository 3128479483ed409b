#include "compiler/cpu/codegen/cold.h"

#include <algorithm>
#include <vector>

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace hlopipe::cpu_internal {
namespace {

constexpr char kColdAttribute[] = "hlopipe-cold";

}  // namespace

void InlineTinyKernels(llvm::Module& module, const Workload& workload) {
  constexpr double kMostWork = 48;
  for (const auto& [name, use] : workload.kernels) {
    llvm::Function* kernel = module.getFunction(name);
    if (kernel == nullptr || kernel->size() > 1 || use.work > kMostWork ||
        kernel->use_empty())
      continue;
    // It would become metadata on each load and store.
    for (llvm::Argument& argument : kernel->args())
      argument.removeAttr(llvm::Attribute::NoAlias);
    for (llvm::User* call : llvm::make_early_inc_range(kernel->users())) {
      llvm::InlineFunctionInfo info;
      llvm::InlineFunction(*llvm::cast<llvm::CallBase>(call), info);
    }
    if (kernel->use_empty()) kernel->eraseFromParent();
  }
}

void MarkColdFunctions(llvm::Module& module, const Workload& workload) {
  // An operation takes about fifty times as long as in a vectorized loop.
  constexpr double kLeastBudget = 256, kShareOfAllWork = 1.0 / 2000;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() ||
        workload.kernels.contains(function.getName().str()))
      continue;
    // What is left only calls kernels: once each, or to do a thread's share.
    if (!workload.has_loops || function.getName().ends_with(".task"))
      function.addFnAttr(kColdAttribute);
  }
  std::vector<std::pair<double, llvm::Function*>> once;
  for (const auto& [name, use] : workload.kernels) {
    llvm::Function* kernel = module.getFunction(name);
    if (kernel != nullptr && !use.is_in_loop && use.calls > 0)
      once.emplace_back(use.work * use.calls, kernel);
  }
  std::ranges::stable_sort(once, {}, [](const auto& x) { return x.first; });
  double budget = std::max(kLeastBudget, workload.total * kShareOfAllWork);
  for (const auto& [work, kernel] : once) {
    budget -= work;
    if (budget >= 0) kernel->addFnAttr(kColdAttribute);
  }
}

bool IsCold(const llvm::Function& function) {
  return function.hasFnAttribute(kColdAttribute);
}

}  // namespace hlopipe::cpu_internal
