// `dynamic-padder` makes a module with bounded dynamic dimensions static. Each
// array gets its bounds for its sizes, and the real sizes become s32 scalars.
// What lies beyond them is junk, which is masked only where it would matter.
//
//     y = f32[<=8] set-dimension-size(x, n), dimensions={0}
//     s = f32[] reduce(y, zero), to_apply=add {k=v}
//     =>
//     m = f32[8] select(iota < broadcast(n), x, broadcast(-0)) {k=v}
//     s = f32[] reduce(m, zero), to_apply=add {k=v}
//
// Each mask, size and moved element has the hints and the metadata of the
// instruction that needed it. docs/dynamic-shapes.md says what the operations
// mean on dynamic sizes.

#ifndef HLOPIPE_PASSES_DYNAMIC_PADDER_H_
#define HLOPIPE_PASSES_DYNAMIC_PADDER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"

namespace hlopipe {

// What becomes of the entry's parameters and result where they are dynamic.
enum class PaddedEntry : uint8_t {
  // They stay, behind XLA's custom calls PadToStatic and SliceToDynamic.
  kKeepsSignature,
  // They are static too; see padded_values.h.
  kStatic,
};

// Unimplemented names the instruction that cannot be made static, and leaves
// the module as it was. A static module is only looked through.
absl::Status PadDynamicShapes(Rewriter& rewriter, PaddedEntry entry);

void RegisterDynamicPadder(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_DYNAMIC_PADDER_H_
