// Finds the blocks that a computation repeats, such as the layers of a model.
// It needs no names, scopes or hints.
//
//     for (const RepeatedBlock& block : FindRepeatedBlocks(module))
//       std::cout << block.copies.size() << " times\n";
//
// Copies follow each other in the computation's list, and do the same
// operations on the same shapes in the same order. One may have some more or
// fewer, as the first layer has what all layers share. Of the ways to cut a run
// into copies, it takes the one that fewest values cross.

#ifndef HLOPIPE_HLO_VIEW_REPEATS_H_
#define HLOPIPE_HLO_VIEW_REPEATS_H_

#include <vector>

#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {

struct RepeatedBlock {
  // The instructions from `first` to `last`, apart from sources.
  struct Copy {
    const Instruction* first;
    const Instruction* last;
    // Whether it has the commonest form among the copies. One at least does.
    bool is_typical;
  };

  std::vector<Copy> copies;  // Two or more.
};

// A block may lie within one copy of another, and then comes later in the
// result. The module need not be verified. Time is linear in its size.
std::vector<RepeatedBlock> FindRepeatedBlocks(const Module& module);

// Whether it only supplies a value: a parameter or its element, a constant or
// its broadcast, an iota. Where these stand in the list says little.
bool IsSource(const Instruction* instruction);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_VIEW_REPEATS_H_
