// Reads numbers as values of a type, alone and as the elements of a constant.

#ifndef HLOPIPE_HLO_MLIR_TEXT_ELEMENTS_READER_H_
#define HLOPIPE_HLO_MLIR_TEXT_ELEMENTS_READER_H_

#include <cstdint>
#include <string_view>

#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/scanner.h"

namespace hlopipe::mir::text_internal {

// These refuse a number that the type cannot hold. MLIR's integers have no sign
// of their own, so `255 : i8` is -1. A float in hexadecimal is its bits.
int64_t ToInteger(Scanner& scanner, const Number& number, ElementType type);
uint64_t ToFloatBits(Scanner& scanner, const Number& number, ElementType type);
// An integer, `true` or `false`.
int64_t ReadInteger(Scanner& scanner, ElementType type);

// Reads what stands between `dense<` and `end`, which is its `>`. The number of
// elements must be valid.
Literal ReadElements(Scanner& scanner, const char* end, ElementType type,
                     Dims dims);

// The elements whose bytes are `digits`, a part of the scanner's text.
Literal DecodeElements(Scanner& scanner, std::string_view digits,
                       ElementType type, Dims dims);

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_ELEMENTS_READER_H_
