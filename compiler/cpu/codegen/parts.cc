#include "compiler/cpu/codegen/parts.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "compiler/cpu/runtime/runtime.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

namespace hlopipe::cpu_internal {
namespace {

// The time to compile, in instructions: what any function takes, and what pays
// for setting up one more part.
constexpr int64_t kCostOfAFunction = 20, kCostForAnotherPart = 600;

int64_t CostOf(const llvm::Function* function) {
  return kCostOfAFunction + function->getInstructionCount();
}

struct Partition {
  int64_t count;
  llvm::StringMap<int64_t> part_by_function;
};

// The costliest function first, each to the part that has the least so far.
Partition Balance(const llvm::Module& module) {
  std::vector<std::pair<int64_t, llvm::StringRef>> functions;
  int64_t total = 0;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration())
      total +=
          functions.emplace_back(CostOf(&function), function.getName()).first;
  }
  std::ranges::sort(functions, std::greater());
  Partition partition = {
      std::min({cpu_runtime::ThreadCount(), std::ssize(functions),
                1 + total / kCostForAnotherPart})};
  std::vector<int64_t> costs(partition.count);
  for (const auto& [cost, name] : functions) {
    const auto least = absl::c_min_element(costs);
    *least += cost;
    partition.part_by_function[name] = least - costs.begin();
  }
  return partition;
}

// Reads only the bodies of its own functions.
absl::StatusOr<std::string> CompilePart(llvm::StringRef bitcode,
                                        const Partition& partition,
                                        int64_t part, PartCompiler compile) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Expected<std::unique_ptr<llvm::Module>> module =
      llvm::getLazyBitcodeModule({bitcode, "hlopipe"}, context);
  if (!module) return Internal(llvm::toString(module.takeError()));
  for (llvm::Function& function : **module) {
    if (!function.isDeclaration() &&
        partition.part_by_function.at(function.getName()) != part)
      function.deleteBody();
  }
  if (llvm::Error error = (*module)->materializeAll())
    return Internal(llvm::toString(std::move(error)));
  return compile(**module);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> CompileInParts(llvm::Module& module,
                                                        PartCompiler compile) {
  const Partition partition = Balance(module);
  std::vector<absl::StatusOr<std::string>> results(partition.count);
  if (partition.count == 1) {
    results[0] = compile(module);
  } else {
    for (llvm::Function& function : module) {
      if (!function.hasLocalLinkage()) continue;
      function.setLinkage(llvm::GlobalValue::ExternalLinkage);
      function.setVisibility(llvm::GlobalValue::HiddenVisibility);
    }
    // A context is for one thread, and bitcode is the way into another.
    std::string bitcode;
    llvm::raw_string_ostream stream(bitcode);
    llvm::WriteBitcodeToFile(module, stream);
    cpu_runtime::ForEachInParallel(partition.count, [&](int64_t part) {
      results[part] = CompilePart(bitcode, partition, part, compile);
    });
  }
  std::vector<std::string> objects;
  for (absl::StatusOr<std::string>& result : results) {
    HLOPIPE_RETURN_IF_ERROR(result.status());
    objects.push_back(*std::move(result));
  }
  return objects;
}

}  // namespace hlopipe::cpu_internal
