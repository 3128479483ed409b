#include "compiler/cpu/codegen/loader.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "compiler/cpu/runtime/runtime.h"
#include "hlo/base/errors.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/MemoryBuffer.h"

namespace hlopipe::cpu_internal {

absl::StatusOr<LoadedFunction> Load(const Code& code,
                                    std::string_view function_name) {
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

  // The linker finds the C library by itself.
  llvm::orc::SymbolMap symbols;
  const auto define = [&](std::string_view name, auto* address) {
    symbols[linker.mangleAndIntern(name)] = {
        llvm::orc::ExecutorAddr::fromPtr(address),
        llvm::JITSymbolFlags::Exported};
  };
  for (const ExternalConstant& constant : code.constants)
    define(constant.symbol, constant.value.bytes().data());
  define("hlopipe_cpu_cholesky", cpu_runtime::hlopipe_cpu_cholesky);
  define("hlopipe_cpu_convolve", cpu_runtime::hlopipe_cpu_convolve);
  define("hlopipe_cpu_convolve_dilated",
         cpu_runtime::hlopipe_cpu_convolve_dilated);
  define("hlopipe_cpu_fourier", cpu_runtime::hlopipe_cpu_fourier);
  define("hlopipe_cpu_lap", cpu_runtime::hlopipe_cpu_lap);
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
  return LoadedFunction{address->toPtr<int(void* const*)>(), std::move(*made)};
}

}  // namespace hlopipe::cpu_internal
