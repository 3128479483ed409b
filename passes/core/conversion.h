// Makes a whole module anew, with other shapes or element types. Local rewrites
// cannot do that, since each must leave the shapes around it as they are.
//
//     class Halve : public Conversion {
//       Shape ParameterShape(const Instruction* old) override { ... }
//       Instruction* Convert(Instruction* old, InstructionSpec spec,
//                            Rewriter& rewriter) override { ... }
//     } halve;
//     rewriter.ConvertModule(halve);
//
// It is one rewrite, done whole or not at all. Callees are converted before
// their callers, and operands before their users. What a method emits is
// derived from the old instruction that it was given, and gets its hints and
// metadata. What it returns gets its sharding too. It may copy that one
// instruction, with `CopyAs`, and must if that is pinned. With the start of an
// asynchronous operation it may copy the end as well.
//
// A method that returns null gives up, and ConvertModule returns false. That
// also refuses a module whose layouts are fixed, and where a sharding, a
// control dependency or a donation would not suit the new shapes. Whether a
// backend config still holds is the conversion's to judge.

#ifndef HLOPIPE_PASSES_CORE_CONVERSION_H_
#define HLOPIPE_PASSES_CORE_CONVERSION_H_

#include <vector>

#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "passes/core/rewriter.h"

namespace hlopipe {

class Conversion {
 public:
  virtual ~Conversion() = default;

  // For the parameters of all computations, the entry's too.
  virtual Shape ParameterShape(const Instruction* old) = 0;

  // The parameters of what `old` becomes, where they are not one for each. Each
  // old one needs at least one, and `Enter` is given the last of those. The
  // entry cannot have more than it had.
  struct NewParameter {
    Instruction* old;
    Shape shape;
  };
  virtual std::vector<NewParameter> Parameters(const Computation* old) {
    std::vector<NewParameter> parameters;
    for (Instruction* parameter : old->parameters())
      parameters.push_back({parameter, ParameterShape(parameter)});
    return parameters;
  }

  // What stands for any other instruction. `spec` is the old one's, with the
  // new operands and callees, and still the old shape.
  virtual Instruction* Convert(Instruction* old, InstructionSpec spec,
                               Rewriter& rewriter) = 0;

  // The edges of a computation: what its instructions get for a new parameter,
  // and what it returns for the value of its root. An entry that keeps its
  // signature converts here.
  virtual Instruction* Enter(const Instruction* /*old*/, Instruction* parameter,
                             Rewriter& /*rewriter*/) {
    return parameter;
  }
  virtual Instruction* Leave(const Instruction* /*old*/, Instruction* value,
                             Rewriter& /*rewriter*/) {
    return value;
  }

  // The sharding of what stands for `old`, or is a copy of it, and has `shape`.
  virtual Sharding ShardingFor(const Instruction* old, Shape /*shape*/) {
    return old->sharding();
  }
  // Whether the new module does what the shardings asked for, as a partitioned
  // one does. Then only the entry's parameters and root keep theirs, and a
  // parameter that its result no longer fits is merely donated.
  virtual bool consumes_shardings() const { return false; }

  // The last step, for what the converted module says about itself, such as its
  // number of partitions. It must leave the instructions alone.
  virtual void Configure(Module& /*module*/) {}
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_CONVERSION_H_
