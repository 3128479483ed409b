// The encodings of MLIR's builtin attributes, locations and types.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_BUILTIN_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_BUILTIN_H_

#include <string_view>

#include "absl/types/span.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {

// These decode a whole entry. The unknown location is a fusion of none.
const Attribute* DecodeBuiltinAttribute(Decoder& decoder, Cursor& in);
const Type* DecodeBuiltinType(Decoder& decoder, Cursor& in);

// These decode what follows an entry's code. VHLO has the same encodings under
// codes of its own.
const Attribute* DecodeDictionary(Decoder& decoder, Cursor& in);
const Attribute* DecodeInteger(Decoder& decoder, Cursor& in);
const Attribute* DecodeFloat(Decoder& decoder, Cursor& in);
const Attribute* DecodeElements(Decoder& decoder, Cursor& in);
const Type* DecodeComplexType(Decoder& decoder, Cursor& in);
const Type* DecodeFunctionType(Decoder& decoder, Cursor& in);
const Type* DecodeTensorType(Decoder& decoder, Cursor& in, bool has_encoding);
const Type* DecodeUnrankedTensorType(Decoder& decoder, Cursor& in);
const Type* DecodeBufferType(Decoder& decoder, Cursor& in);
// A type of `kind` and `name` that is just a list of types.
const Type* DecodeTypeList(Decoder& decoder, Cursor& in, Type::Kind kind,
                           std::string_view name = {});

// Sorts as MLIR does. `in` fails if a name is there twice.
void SortByName(Cursor& in, absl::Span<NamedAttribute> attributes);

// A type such as `none`, of which a tree has only the name.
const Type* NamedType(Decoder& decoder, std::string_view name);

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_BUILTIN_H_
