#include "hlo/mlir/text/printer.h"

#include <string_view>

#include "absl/functional/function_ref.h"
#include "hlo/mlir/text/op_writer.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {

void PrintText(const Tree& tree, const PrintOptions& options,
               absl::FunctionRef<void(std::string_view)> write) {
  text_internal::OpWriter(tree, options, write).WriteFile();
}

}  // namespace hlopipe::mir
