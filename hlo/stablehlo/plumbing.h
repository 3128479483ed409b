// The tuples and get-tuple-elements that no op stands for. An op takes and
// gives any number of values where an instruction has a tuple, so the importer
// packs and unpacks them. That is no work, and gets no hints.

#ifndef HLOPIPE_HLO_STABLEHLO_PLUMBING_H_
#define HLOPIPE_HLO_STABLEHLO_PLUMBING_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"

namespace hlopipe::stablehlo_internal {

using XlaOpList = absl::InlinedVector<XlaOp, 4>;

// What it makes has the metadata that the builder has at the time.
class Plumbing {
 public:
  explicit Plumbing(Module& module) : module_(module) {}

  XlaOp Element(XlaOp tuple, int64_t index);
  // If the elements were unpacked from one tuple, that one.
  XlaOp Tuple(XlaBuilder* builder, XlaOps elements);
  // A tuple, unless there is just one.
  XlaOp OneOrTuple(XlaBuilder* builder, XlaOps values) {
    return values.size() == 1 ? values[0] : Tuple(builder, values);
  }
  // A value for each of `shapes`, with its tuples, made of all of `values`. One
  // of those that is a tuple is taken whole.
  XlaOpList Pack(XlaBuilder* builder, XlaOps values,
                 absl::Span<const Shape> shapes);

  // Has Tuple give this one for its operands from now on.
  void Prefer(XlaOp tuple);
  // Whether this class made it.
  bool IsImplied(const Instruction* instruction) const {
    return instruction->id() < is_implied_.size() &&
           is_implied_[instruction->id()];
  }

  // Has Sweep erase that one too, if nothing uses it.
  void Release(Instruction* instruction) { released_.push_back(instruction); }
  // Erases what it made in vain. Call it when all computations are complete.
  void Sweep();

 private:
  XlaOp Add(XlaBuilder* builder, const InstructionSpec& spec);
  Instruction* CommonSource(XlaOps elements) const;
  XlaOp PackOne(XlaBuilder* builder, XlaOps& values, Shape shape,
                bool may_be_whole);

  Module& module_;
  std::vector<bool> is_implied_;  // By instruction id.
  std::vector<Instruction*> released_;
  absl::flat_hash_map<std::vector<Instruction*>, Instruction*> preferred_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_PLUMBING_H_
