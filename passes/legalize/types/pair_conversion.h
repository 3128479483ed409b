// What complex numbers and 64-bit integers share as pairs of arrays: moving
// them, folding them with a computation, and exchanging them among devices.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_PAIR_CONVERSION_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_PAIR_CONVERSION_H_

#include <cstddef>
#include <vector>

#include "passes/legalize/types/type_conversion.h"

namespace hlopipe::types_internal {

class PairConversion : public TypeConversion {
 protected:
  PairConversion(Rewriter& rewriter, const Target& target)
      : TypeConversion(rewriter, target, /*part_count=*/2) {}

  // For elementwise work, conversions, products and iota.
  virtual Parts Compute(Site& site) = 0;
  // Whether that operation on pairs is the same on each part by itself.
  virtual bool WorksOnEachPart(Opcode opcode) const = 0;
  // That operand, an index or a size, as one array.
  virtual XlaOp AsIndex(const Site& site, size_t operand) {
    return site.operands[operand][0];
  }
  // Arrays that can be summed each by itself, and the way back from the sums.
  virtual int CountSummands() const { return 2; }
  virtual std::vector<XlaOp> ToSummands(XlaOps parts) {
    return {parts.begin(), parts.end()};
  }
  virtual Parts FromSums(XlaOps sums) { return {sums.begin(), sums.end()}; }

  bool CanLower(const Instruction* old) override;

 private:
  Literal PartOf(const Literal& elements, int part) const final;
  bool ReducesEachPart(const Instruction* old) final;
  Parts Lower(Site& site) final;

  Parts LowerEachPart(Site& site);
  Parts LowerAllAtOnce(Site& site);
  Parts LowerAsStacks(Site& site);
  Shape StackedShape(Shape shape, int height);
  Parts Unstacked(XlaOp value, Shape old_shape, bool are_sums);
};

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_PAIR_CONVERSION_H_
