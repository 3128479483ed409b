// Keeps `origin` true. That field names, for each array of an instruction's
// result, the value of the unoptimized module that it equals. A debugger
// compares the two, so no origin is better than a false one.

#ifndef HLOPIPE_PASSES_CORE_ORIGINS_H_
#define HLOPIPE_PASSES_CORE_ORIGINS_H_

#include "hlo/ir/context.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

inline bool HasOrigin(const Instruction* instruction) {
  return instruction->properties().Has(Field::kOriginalValue);
}

// A null `origin` is none.
Properties WithOrigin(Context& context, Properties properties,
                      const OriginalValue* origin);

// The origin of a copy of `original` that `spec` describes. The copy goes into
// `destination`, and leaves `scope` unless that is null.
const OriginalValue* OriginOfCopy(const Instruction* original,
                                  const InstructionSpec& spec,
                                  const Computation* destination,
                                  const Instruction* scope);

// The origin of a new instruction that gives the value of `old`.
const OriginalValue* OriginOfStandIn(const Instruction* old);

// The same for a tuple of shape `shape`, whose element new_indices[i] is
// element i of `old`.
const OriginalValue* OriginOfElements(const Instruction* old, Shape shape,
                                      Dims new_indices);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_ORIGINS_H_
