// Decodes the properties of ops outside VHLO. Bytecode has only their values,
// in the order of their names, so a table must know the names.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_PROPERTIES_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_PROPERTIES_H_

#include <string_view>
#include <vector>

#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {

// Appends to `attributes` all that `in` has for an op such as "func.call".
void DecodeProperties(Decoder& decoder, std::string_view op, Cursor& in,
                      std::vector<NamedAttribute>& attributes);

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_PROPERTIES_H_
