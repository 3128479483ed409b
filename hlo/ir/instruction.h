// One operation of a computation, and the value that it yields.
//
//     const Instruction* bias = add->operand(1);
//     if (bias->is(Opcode::kBroadcast)) mapped = bias->Get(field::kDimensions);
//
// There is one record for all opcodes, and it has no mutators: only its Module
// changes it, and passes see no mutable Module. An instruction stays readable
// until the module is destroyed, even once it is erased.

#ifndef HLOPIPE_HLO_IR_INSTRUCTION_H_
#define HLOPIPE_HLO_IR_INSTRUCTION_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/field.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/names.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {

class Computation;
class Instruction;

// What an instruction computes. A view: it owns neither list.
struct InstructionSpec {
  Opcode opcode;
  Shape shape;
  absl::Span<Instruction* const> operands;
  Properties properties;
  absl::Span<Computation* const> callees;
};

// What is said about an instruction.
struct Annotations {
  Metadata metadata;
  AttributeSet attributes;
  Sharding sharding;

  friend bool operator==(const Annotations&, const Annotations&) = default;
};

// One operand of one instruction: a link in the list of that operand's uses.
class Use {
 public:
  Instruction* user() const;
  size_t operand_index() const;
  const Use* next() const { return next_; }

 private:
  friend class Instruction;
  friend class Module;

  // A use lies behind its user. Among up to three operands it is so near that
  // the distance fits into the spare bits of a pointer. Otherwise those are 0,
  // and a third word holds the user.
  static constexpr uintptr_t kDistanceBits = 7;
  static constexpr size_t WordsAmong(size_t operands) {
    return operands <= 3 ? 2 : 3;
  }

  Use** link() const { return std::bit_cast<Use**>(link_ & ~kDistanceBits); }
  void set_link(Use** link) {
    link_ = std::bit_cast<uintptr_t>(link) | (link_ & kDistanceBits);
  }

  Use* next_;
  // The pointer that points here, and the words back to the end of the user.
  uintptr_t link_;
};

// The users of a value, newest first, once for each operand that it is.
class UserRange {
 public:
  struct Iterator {
    Instruction* operator*() const { return use->user(); }
    void operator++() { use = use->next(); }
    bool operator==(const Iterator&) const = default;
    const Use* use;
  };

  explicit UserRange(const Use* first) : first_(first) {}
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {nullptr}; }

 private:
  const Use* first_;
};

class Instruction {
 public:
  Instruction(const Instruction&) = delete;
  Instruction& operator=(const Instruction&) = delete;

  // Dense and never reused within the module: side tables are vectors of
  // Module::instruction_id_limit() entries.
  uint32_t id() const { return id_; }
  // The first call makes the text; Module::NameOf gives its parts for less.
  std::string_view name() const;
  Opcode opcode() const { return opcode_; }
  bool is(Opcode opcode) const { return opcode_ == opcode; }
  Shape shape() const { return shape_; }
  ElementType type() const { return shape_.type(); }
  InstructionSpec spec() const {
    return {opcode_, shape_, operands(), properties_, callees()};
  }

  absl::Span<Instruction* const> operands() const {
    return {operand_slots(), num_operands_};
  }
  Instruction* operand(size_t i) const { return operand_slots()[i]; }
  size_t num_operands() const { return num_operands_; }
  // In the order of fields.inc: a loop's are its condition and its body.
  absl::Span<Computation* const> callees() const {
    return {callee_slots(), num_callees_};
  }
  Computation* callee(size_t i = 0) const { return callee_slots()[i]; }

  Properties properties() const { return properties_; }
  template <typename T>
  T Get(FieldKey<T> key) const {
    return properties_.Get(key);
  }
  Dims dimensions() const { return Get(field::kDimensions); }
  // Null unless this is a constant whose value the input gave.
  const Literal* literal() const {
    return is(Opcode::kConstant) ? Get(field::kLiteral) : nullptr;
  }

  const Annotations& annotations() const { return annotations_; }
  Metadata metadata() const { return annotations_.metadata; }
  AttributeSet attributes() const { return annotations_.attributes; }
  Sharding sharding() const { return annotations_.sharding; }

  // Being the root of the computation is not a use.
  UserRange users() const { return UserRange(first_use_); }
  const Use* first_use() const { return first_use_; }
  size_t num_uses() const { return num_uses_; }
  bool is_root() const;
  // Whether a single operand of a single instruction needs this value.
  bool has_one_use() const { return num_uses_ == 1 && !is_root(); }

  bool has_control_edges() const { return has_control_edges_; }
  absl::Span<Instruction* const> control_predecessors() const;
  absl::Span<Instruction* const> control_successors() const;

  // Of this instruction itself; a caller also has those of its callees.
  bool has_own_side_effect() const;

  Computation* parent() const { return parent_; }
  // Its neighbours in the computation; null at the ends.
  Instruction* next() const { return next_; }
  Instruction* previous() const { return previous_; }
  bool is_erased() const { return erased_; }

 private:
  friend class Module;
  friend class Use;

  Instruction() = default;

  // The operands, their uses and the callees follow the record in memory.
  Instruction** operand_slots() const {
    return reinterpret_cast<Instruction**>(const_cast<Instruction*>(this + 1));
  }
  Use* use(size_t i) const {
    return reinterpret_cast<Use*>(operand_slots() + num_operands_ +
                                  i * Use::WordsAmong(num_operands_));
  }
  Computation** callee_slots() const {
    return reinterpret_cast<Computation**>(use(num_operands_));
  }

  uint32_t id_ = 0;
  uint32_t num_operands_ = 0;
  uint32_t num_uses_ = 0;
  uint16_t num_callees_ = 0;
  Opcode opcode_ = Opcode::kUnknown;
  bool erased_ : 1 = false;
  bool has_control_edges_ : 1 = false;
  Shape shape_;
  Properties properties_;
  Instruction* next_ = nullptr;
  Use* first_use_ = nullptr;
  Computation* parent_ = nullptr;
  Instruction* previous_ = nullptr;
  Annotations annotations_;
  NameStore::Handle name_;
};

static_assert(sizeof(Instruction) <= 96, "raising this takes a benchmark");

inline Instruction* Use::user() const {
  auto** const words = reinterpret_cast<Instruction**>(const_cast<Use*>(this));
  const size_t distance = link_ & kDistanceBits;
  return distance == 0 ? words[2]
                       : reinterpret_cast<Instruction*>(words - distance) - 1;
}

inline size_t Use::operand_index() const {
  const size_t bytes = reinterpret_cast<const char*>(this) -
                       reinterpret_cast<const char*>(user()->use(0));
  return (link_ & kDistanceBits) == 0 ? bytes / (sizeof(Use) + sizeof(void*))
                                      : bytes / sizeof(Use);
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_INSTRUCTION_H_
