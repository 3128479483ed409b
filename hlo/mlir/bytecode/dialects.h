// Decodes the attributes and types of dialects other than the builtin one.
// VHLO's become the builtin and StableHLO ones that they stand for.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_DIALECTS_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_DIALECTS_H_

#include "hlo/mlir/bytecode/container.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {

const Attribute* DecodeDialectAttribute(Decoder& decoder,
                                        const Container::DialectEntry& dialect,
                                        Cursor& in);
const Type* DecodeDialectType(Decoder& decoder,
                              const Container::DialectEntry& dialect,
                              Cursor& in);

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_DIALECTS_H_
