// What narrow and demoted types share: each value is held in one array of
// another type, its *carrier*, and converted at the edges.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_CARRIER_CONVERSION_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_CARRIER_CONVERSION_H_

#include "passes/legalize/types/type_conversion.h"

namespace hlopipe::types_internal {

class CarrierConversion : public TypeConversion {
 protected:
  CarrierConversion(Rewriter& rewriter, const Target& target)
      : TypeConversion(rewriter, target, /*part_count=*/1) {}

  XlaOp Join(XlaOps parts, ElementType type) override;
  bool CanLower(const Instruction* old) override;

  // The same operation on carriers. Its result may have yet another type.
  XlaOp CopyOnCarriers(Site& site);

 private:
  Parts Split(XlaOp whole) final;
  bool IsSplit(const Instruction* instruction) const final;
  bool IsJoin(const Instruction* instruction) const final;
  Literal PartOf(const Literal& elements, int part) const final;
};

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_CARRIER_CONVERSION_H_
