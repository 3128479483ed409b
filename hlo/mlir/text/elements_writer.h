// Prints numbers, alone and as the elements of a constant.

#ifndef HLOPIPE_HLO_MLIR_TEXT_ELEMENTS_WRITER_H_
#define HLOPIPE_HLO_MLIR_TEXT_ELEMENTS_WRITER_H_

#include <cstdint>
#include <string>

#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"

namespace hlopipe::mir::text_internal {

// `true` or `false` for kPred.
void AppendInteger(ElementType type, int64_t value, std::string& out);
// Exactly. What is not finite is given as its bits, as in `0xFF800000`.
void AppendFloat(ElementType type, uint64_t bits, std::string& out);
// What stands between `dense<` and `>`.
void AppendElements(const Literal& literal, std::string& out);

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_ELEMENTS_WRITER_H_
