// Decodes `!quant.uniform`, which VHLO and the quant dialect encode alike.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_QUANT_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_QUANT_H_

#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {

// What follows the code. With `is_per_axis` there is a scale for each index of
// one dimension.
const Type* DecodeQuantizedType(Decoder& decoder, Cursor& in, bool is_per_axis);

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_QUANT_H_
