// A chip, as far as the passes need to know it; see docs/targets.md.
//
//     Target chip;
//     chip.Remove(Opcode::kConvolution);
//     chip.Demote(ElementType::kF64);
//     chip.Restrict(Opcode::kDot, "dots of rank 2 only", IsMatrixProduct);
//     options.target = &chip;
//
// A new one has every opcode, for every type and in every form. `legalize`
// expands what it lacks, and no pass turns a legal instruction into an illegal
// one. Several runs may share one, so its functions must keep no state.

#ifndef HLOPIPE_PASSES_CORE_TARGET_H_
#define HLOPIPE_PASSES_CORE_TARGET_H_

#include <array>
#include <bitset>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ops/custom_calls.h"
#include "passes/core/rules.h"
#include "passes/core/target_layouts.h"
#include "passes/core/target_memory.h"

namespace hlopipe {

// Why a target cannot run an instruction. It points into the target.
struct Illegality {
  enum class Kind {
    kOpcode,         // It lacks the opcode.
    kForm,           // It has the opcode in other forms.
    kOpcodeForType,  // It has the opcode, and `type`, but not together.
    kType,           // It lacks `type` altogether.
    kCustomCall,     // It does not define that custom call.
    kComposite,      // It does not keep that composite whole.
  };

  Kind kind;
  const Instruction* instruction;
  ElementType type = ElementType::kInvalid;
  std::string_view form;

  // Such as "the target has no tanh of f16".
  std::string ToString() const;
};

class Target {
 public:
  // --- Opcodes and types.

  // Without `custom-call` it still has those of `custom_calls()`, and without
  // `call` the composites that it keeps. Parameters, tuples and their elements
  // cannot be removed.
  void Remove(Opcode opcode) { Row(opcode).lacks = true; }
  // A value of that type may still pass the program's edges: see IsEdge.
  void Remove(ElementType type) { lacks_type_.set(Index(type)); }
  // For an operand or a result of that type.
  void Remove(Opcode opcode, ElementType type) {
    Row(opcode).lacks_type.set(Index(type));
  }
  // Lets a 64-bit type be computed in its 32-bit kin, and so removes it.
  void Demote(ElementType type) {
    Remove(type);
    demotes_.set(Index(type));
  }
  // Leaves of `opcode` only the forms that `accepts`, and earlier calls, take.
  // It may look at the shapes of an instruction and its operands, and at its
  // fields and callees. `words` say what is left: "dots of rank 2 only".
  void Restrict(Opcode opcode, std::string_view words,
                std::function<bool(const Instruction*)> accepts) {
    Row(opcode).forms.push_back({std::string(words), std::move(accepts)});
  }

  // In some form, at least.
  bool Has(Opcode opcode) const { return !Row(opcode).lacks; }
  bool Has(ElementType type) const { return !lacks_type_[Index(type)]; }
  bool Has(Opcode opcode, ElementType type) const {
    return Has(opcode) && Has(type) && !Row(opcode).lacks_type[Index(type)];
  }
  bool Demotes(ElementType type) const { return demotes_[Index(type)]; }

  // Nothing if it is legal. The instructions of its callees are not looked at.
  std::optional<Illegality> WhyIllegal(const Instruction* instruction) const;
  bool IsLegal(const Instruction* instruction) const {
    return !WhyIllegal(instruction);
  }
  // The first element type of `shape`, through tuples, that it lacks.
  std::optional<ElementType> MissingTypeOf(Shape shape) const;

  // --- What it brings of its own.

  // A rule for what it lacks, which `legalize` tries before the built-in ones.
  // It sees only illegal roots. Its name must outlive the target.
  void AddExpansion(Rule rule) { expansions_.push_back(std::move(rule)); }
  absl::Span<const Rule> expansions() const { return expansions_; }

  // Makes the composite with this `composite.name` an operation of the chip: it
  // is never inlined, and its body need not be legal.
  void KeepComposite(std::string_view name) { composites_.emplace(name); }
  bool KeepsWhole(const Instruction* instruction) const;

  CustomCalls& custom_calls() { return custom_calls_; }
  const CustomCalls& custom_calls() const { return custom_calls_; }

  // --- Where values lie.

  TargetLayouts& layouts() { return layouts_; }
  const TargetLayouts& layouts() const { return layouts_; }
  TargetMemory& memory() { return memory_; }
  const TargetMemory& memory() const { return memory_; }

 private:
  using TypeSet = std::bitset<kNumElementTypes>;
  struct Form {
    std::string words;
    std::function<bool(const Instruction*)> accepts;
  };
  struct OpcodeRow {
    bool lacks = false;
    TypeSet lacks_type;
    std::vector<Form> forms;
  };

  static size_t Index(ElementType type) { return static_cast<size_t>(type); }
  OpcodeRow& Row(Opcode opcode) { return rows_[static_cast<size_t>(opcode)]; }
  const OpcodeRow& Row(Opcode opcode) const {
    return rows_[static_cast<size_t>(opcode)];
  }

  std::array<OpcodeRow, kNumOpcodes> rows_;
  TypeSet lacks_type_;
  TypeSet demotes_;
  std::vector<Rule> expansions_;
  absl::flat_hash_set<std::string> composites_;
  CustomCalls custom_calls_;
  TargetLayouts layouts_;
  TargetMemory memory_;
};

// Whether it may have a type that the target lacks. These are the instructions
// whose types the world outside dictates, such as parameters, feeds and custom
// calls, and those that copy such a value, take it apart or put it together.
bool IsEdge(Opcode opcode);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_TARGET_H_
