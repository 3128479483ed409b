// A chip, as far as the passes need to know it.

#ifndef HLOPIPE_PASSES_CORE_TARGET_H_
#define HLOPIPE_PASSES_CORE_TARGET_H_

#include <bitset>
#include <cstddef>

#include "hlo/ir/element_type.h"
#include "hlo/ir/opcode.h"
#include "hlo/ops/custom_calls.h"

namespace hlopipe {

class Target {
 public:
  void Remove(Opcode opcode) { lacks_opcode_.set(static_cast<size_t>(opcode)); }
  void Remove(ElementType type) { lacks_type_.set(static_cast<size_t>(type)); }
  // Lets a 64-bit type be computed in its 32-bit kin, and so removes it.
  void Demote(ElementType type) {
    Remove(type);
    demotes_.set(static_cast<size_t>(type));
  }

  bool Has(Opcode opcode) const {
    return !lacks_opcode_[static_cast<size_t>(opcode)];
  }
  bool Has(ElementType type) const {
    return !lacks_type_[static_cast<size_t>(type)];
  }
  bool Demotes(ElementType type) const {
    return demotes_[static_cast<size_t>(type)];
  }

  CustomCalls& custom_calls() { return custom_calls_; }
  const CustomCalls& custom_calls() const { return custom_calls_; }

 private:
  std::bitset<kNumOpcodes> lacks_opcode_;
  std::bitset<kNumElementTypes> lacks_type_;
  std::bitset<kNumElementTypes> demotes_;
  CustomCalls custom_calls_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_TARGET_H_
