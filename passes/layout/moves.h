// What a reshape, a transpose or a copy does to the bytes in memory. With the
// right orders of dimensions it does nothing, and can be a bitcast:
//
//     x = f32[2,3]{1,0} parameter(0)
//     t = f32[3,2]{0,1} transpose(x), dimensions={1,0}

#ifndef HLOPIPE_PASSES_LAYOUT_MOVES_H_
#define HLOPIPE_PASSES_LAYOUT_MOVES_H_

#include <optional>

#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// One of those three, between arrays that a bitcast could connect.
bool MayBecomeBitcast(const Instruction* instruction);

// Whether it could be a bitcast with the layouts that it has.
bool MovesNoBytes(const Instruction* instruction);

enum class Side { kOperand, kResult };

// The order for `side` with which `move` could be a bitcast, if its other side
// has `other_order`. Both are from minor to major. MayBecomeBitcast must hold.
std::optional<DimVector> OrderThatMovesNoBytes(const Instruction* move,
                                               Side side, Dims other_order);

// Whether a copy gives an array another order, and nothing else.
bool ChangesOnlyOrder(const Instruction* copy);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LAYOUT_MOVES_H_
