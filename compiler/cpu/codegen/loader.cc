#include "compiler/cpu/codegen/loader.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/cpu/codegen/native.h"
#include "compiler/cpu/runtime/runtime.h"
#include "hlo/base/errors.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/MemoryBuffer.h"

namespace hlopipe::cpu_internal {
namespace {

int TakeStep(RunContext* context, int64_t step, void* const* arrays) {
  return context->TakeStep(step, arrays) ? 0 : 1;
}

void Lap(RunContext* context, int64_t slot) { context->Lap(slot); }

}  // namespace

absl::StatusOr<LoadedCode> Load(const Code& code,
                                std::string_view function_name) {
  InitializeLlvm();
  const auto failure = [](llvm::Error error) {
    return Internal("cannot load the compiled code: ",
                    llvm::toString(std::move(error)));
  };
  llvm::Expected<std::unique_ptr<llvm::orc::LLJIT>> made =
      llvm::orc::LLJITBuilder()
          .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
          .create();
  if (!made) return failure(made.takeError());
  llvm::orc::LLJIT& linker = **made;

  // The linker finds the C library by itself. A program that has loaded us as a
  // plugin need not have these.
  for (const char* library : {"libm.so.6", "libgcc_s.so.1"}) {
    auto search = llvm::orc::DynamicLibrarySearchGenerator::Load(
        library, linker.getDataLayout().getGlobalPrefix());
    if (!search) return failure(search.takeError());
    linker.getProcessSymbolsJITDylib()->addGenerator(std::move(*search));
  }
  llvm::orc::SymbolMap symbols;
  const auto define = [&](std::string_view name, auto* address) {
    symbols[linker.mangleAndIntern(name)] = {
        llvm::orc::ExecutorAddr::fromPtr(address),
        llvm::JITSymbolFlags::Exported};
  };
  for (const ExternalConstant& constant : code.constants)
    define(constant.symbol, constant.value.bytes().data());
  define(kLapSymbol, Lap);
  define(kStepSymbol, TakeStep);
  define("hlopipe_cpu_cholesky", cpu_runtime::hlopipe_cpu_cholesky);
  define("hlopipe_cpu_convolve", cpu_runtime::hlopipe_cpu_convolve);
  define("hlopipe_cpu_convolve_dilated",
         cpu_runtime::hlopipe_cpu_convolve_dilated);
  define("hlopipe_cpu_factor", cpu_runtime::hlopipe_cpu_factor);
  define("hlopipe_cpu_fourier", cpu_runtime::hlopipe_cpu_fourier);
  define("hlopipe_cpu_multiply", cpu_runtime::hlopipe_cpu_multiply);
  define("hlopipe_cpu_parallel_for", cpu_runtime::hlopipe_cpu_parallel_for);
  define("hlopipe_cpu_solve", cpu_runtime::hlopipe_cpu_solve);
  if (llvm::Error error = linker.getMainJITDylib().define(
          llvm::orc::absoluteSymbols(std::move(symbols))))
    return failure(std::move(error));
  for (const std::string& object : code.parts) {
    if (llvm::Error error =
            linker.addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
      return failure(std::move(error));
  }
  llvm::Expected<llvm::orc::ExecutorAddr> address =
      linker.lookup(function_name);
  if (!address) return failure(address.takeError());
  LoadedCode loaded = {address->toPtr<int(void* const*)>()};
  for (const Step& step : code.steps) {
    std::vector<Combiner>& combiners = loaded.combiners.emplace_back();
    for (const std::string& name : step.combiners) {
      address = linker.lookup(name);
      if (!address) return failure(address.takeError());
      combiners.push_back(address->toPtr<Combiner>());
    }
  }
  loaded.owner = std::move(*made);
  return loaded;
}

}  // namespace hlopipe::cpu_internal
