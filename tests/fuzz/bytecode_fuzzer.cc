// Whatever the readers of MLIR bytecode and of JAX's Exported accept must be a
// tree that can be printed, in which each value is defined before its uses.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "hlo/mlir/bytecode/jax_exported.h"
#include "hlo/mlir/bytecode/reader.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {
namespace {

void CheckValues(const Op& op, std::vector<bool>& is_defined) {
  for (const Value operand : op.operands)
    if (!is_defined.at(operand)) std::abort();
  for (const Block& block : op.regions) {
    for (size_t i = 0; i < block.num_arguments; ++i)
      is_defined.at(block.argument(i)) = true;
    for (const Op* inner = block.first; inner != nullptr; inner = inner->next)
      CheckValues(*inner, is_defined);
  }
  for (size_t i = 0; i < op.num_results; ++i)
    is_defined.at(op.result(i)) = true;
}

void Check(std::string_view bytes) {
  if (const auto exported = ReadJaxExported(bytes); exported.ok())
    bytes = exported->module;
  const auto tree = ReadBytecode(bytes);
  if (!tree.ok()) return;
  std::vector<bool> is_defined((*tree)->num_values());
  CheckValues(*(*tree)->module(), is_defined);
  for (const bool generic : {false, true}) {
    PrintText(**tree, {.generic = generic, .locations = true},
              [](std::string_view) {});
  }
}

}  // namespace
}  // namespace hlopipe::mir

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hlopipe::mir::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
