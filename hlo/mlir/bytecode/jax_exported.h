// Reads what `jax.export.Exported.serialize()` writes: a portable artifact in a
// flatbuffer, with what a caller must know of its function.
//
//   HLOPIPE_ASSIGN_OR_RETURN(JaxExported exported, ReadJaxExported(bytes));
//   HLOPIPE_ASSIGN_OR_RETURN(auto tree, ReadBytecode(exported.module));
//
// The module's `main` takes, in this order: the index of the platform if there
// are several, a token for each ordered effect, and the kept arguments.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_JAX_EXPORTED_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_JAX_EXPORTED_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/element_type.h"

namespace hlopipe::mir {

// Its strings point into the bytes that it was read from.
struct JaxExported {
  struct Argument {
    // Invalid for what only JAX has: random keys and `float0`.
    ElementType type = ElementType::kInvalid;
    // Each is a number or a symbolic size, as "2*b + 1".
    std::vector<std::string_view> dims;
  };

  std::string_view module;  // Bytecode.
  std::string_view function_name;
  std::vector<std::string_view> platforms;        // As "cpu".
  std::vector<std::string_view> ordered_effects;  // Their Python types.
  std::vector<Argument> arguments;                // With pytrees flattened.
  std::vector<int> kept_arguments;  // Those of them that the module takes.
  uint32_t num_devices = 1;
  int calling_convention_version = 0;
  // Whether it has symbolic sizes or several platforms, or calls what has.
  bool uses_global_constants = false;
};

// The format has no magic number: this looks for the module in its place.
bool IsJaxExported(std::string_view bytes);

absl::StatusOr<JaxExported> ReadJaxExported(std::string_view bytes);

}  // namespace hlopipe::mir

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_JAX_EXPORTED_H_
