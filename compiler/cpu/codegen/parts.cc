#include "compiler/cpu/codegen/parts.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "compiler/cpu/codegen/cold.h"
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
constexpr int64_t kColdSpeedUp = 10;

int64_t CostOf(const llvm::Function* function) {
  return kCostOfAFunction + function->getInstructionCount();
}

struct Partition {
  std::vector<bool> is_cold;  // By part.
  llvm::StringMap<int64_t> part_by_function;
};

// Adds parts for the cold functions, or for the others: the costliest function
// first, each to the part that has the least so far.
void Balance(const llvm::Module& module, bool is_cold, Partition& partition) {
  std::vector<std::pair<int64_t, llvm::StringRef>> functions;
  int64_t total = 0;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration() && IsCold(function) == is_cold)
      total +=
          functions.emplace_back(CostOf(&function), function.getName()).first;
  }
  std::ranges::sort(functions, std::greater());
  if (is_cold) total /= kColdSpeedUp;
  std::vector<int64_t> costs(
      std::min({cpu_runtime::ThreadCount(), std::ssize(functions),
                1 + total / kCostForAnotherPart}));
  const int64_t first = std::ssize(partition.is_cold);
  partition.is_cold.resize(first + costs.size(), is_cold);
  for (const auto& [cost, name] : functions) {
    const auto least = absl::c_min_element(costs);
    *least += cost;
    partition.part_by_function[name] = first + (least - costs.begin());
  }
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
  return compile(**module, partition.is_cold[part]);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> CompileInParts(llvm::Module& module,
                                                        PartCompiler compile) {
  // The cold parts come last, for whichever thread is done first.
  Partition partition;
  for (const bool is_cold : {false, true}) Balance(module, is_cold, partition);
  const int64_t count = std::ssize(partition.is_cold);
  std::vector<absl::StatusOr<std::string>> results(count);
  if (count == 1) {
    results[0] = compile(module, partition.is_cold[0]);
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
    cpu_runtime::ForEachInParallel(count, [&](int64_t part) {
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
