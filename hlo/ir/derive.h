// What an instruction takes over from the one that it was made from.

#ifndef HLOPIPE_HLO_IR_DERIVE_H_
#define HLOPIPE_HLO_IR_DERIVE_H_

#include "hlo/ir/attribute_set.h"
#include "hlo/ir/context.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// The annotations of a value of shape `derived` that is made from one of shape
// `source`: all of them, but a sharding that splits the source, or ties it to a
// group of values, only if the dimensions are the same.
Annotations DeriveAnnotations(const Annotations& annotations, Shape source,
                              Shape derived);

// The attributes of `caller` that are meant for the instructions that it runs.
// That is all of them, except on a fusion: a key that one of its members has
// only sums up the members, and must not spread to the others.
AttributeSet HintsForCallees(Context& context, const Instruction* caller);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_DERIVE_H_
