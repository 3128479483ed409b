#include "compiler/mlir/stablehlo.h"

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/exporter.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/module.h"
#include "llvm/Support/raw_ostream.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OperationSupport.h"

namespace hlopipe {
namespace {

class SinkStream final : public llvm::raw_ostream {
 public:
  explicit SinkStream(absl::FunctionRef<void(std::string_view)> sink)
      : sink_(sink) {}
  ~SinkStream() override { flush(); }

 private:
  void write_impl(const char* data, size_t size) override {
    sink_({data, size});
    written_ += size;
  }
  uint64_t current_pos() const override { return written_; }

  absl::FunctionRef<void(std::string_view)> sink_;
  uint64_t written_ = 0;
};

}  // namespace

absl::Status PrintStableHlo(const Module& module,
                            const StableHloOptions& options,
                            absl::FunctionRef<void(std::string_view)> sink) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  context.loadDialect<mlir::func::FuncDialect>();
  stablehlo_internal::Exporter exporter(context, module);
  HLOPIPE_RETURN_IF_ERROR(exporter.Run());

  // MLIR's verifier cannot look up a symbol from within an unregistered op.
  mlir::OpPrintingFlags flags;
  flags.assumeVerified()
      .enableDebugInfo(options.locations)
      .printLargeElementsAttrWithHex(stablehlo_internal::kMaxDecimalElements);
  SinkStream stream(sink);
  exporter.result().print(stream, flags);
  return absl::OkStatus();
}

}  // namespace hlopipe
