// What an instruction does. opcodes.inc is the table behind this header.

#ifndef HLOPIPE_HLO_IR_OPCODE_H_
#define HLOPIPE_HLO_IR_OPCODE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/field.h"

namespace hlopipe {

enum class Opcode : uint8_t {
#define HLOPIPE_OPCODE(name, ...) k##name,
#include "hlo/ir/opcodes.inc"
};

inline constexpr int kNumOpcodes = static_cast<int>(Opcode::kUnknown) + 1;

// A field that an opcode takes.
struct FieldUse {
  enum Presence : uint8_t { kOptional, kAlwaysPrinted, kRequired };

  Field field;
  Presence presence = kOptional;
};

struct OpcodeInfo {
  static constexpr int kVariadic = -1;

  enum Trait : uint32_t {
    // --- What it computes.

    // Each element of the result depends on the same element of the operands.
    kElementwise = 1 << 0,
    // Each element of the result is one of the first operand's, as in a slice.
    kRearranges = 1 << 1,
    // Each element of the result is one of some operand's, as in a pad.
    kJoins = 1 << 2,
    // The result has the value of the first operand, whatever its shape.
    kForwards = 1 << 3,
    // Passes values along and does no work.
    kPlumbing = 1 << 4,
    // Gives its operand another element type.
    kConversion = 1 << 5,
    // Sums products of its first two operands, in a type of its own choice.
    kProduct = 1 << 6,
    // Its last callee folds any number of values into one.
    kAccumulates = 1 << 7,
    // Its floats may differ in precision, although it is no conversion.
    kMixedPrecision = 1 << 8,
    // Elementwise, and takes many times as long as an addition.
    kCostly = 1 << 9,

    // --- Algebra, apart from rounding; see hlo/ops/algebra.h.

    kCommutative = 1 << 10,
    kAssociative = 1 << 11,
    // The second operand that leaves the first as it is.
    kIdentityZero = 1 << 12,
    kIdentityOne = 1 << 13,
    kIdentityAllOnes = 1 << 14,
    kIdentityLowest = 1 << 15,
    kIdentityHighest = 1 << 16,

    // --- When and where it runs.

    // Must run even if nothing uses it, and once for each time it is written.
    kSideEffect = 1 << 17,
    // Its value depends on which device runs it, or on other devices.
    kCollective = 1 << 18,
    // Orders or separates other work: never merged, folded or looked through.
    kBarrier = 1 << 19,
    // Values decide which of its callees run, and how often.
    kControlFlow = 1 << 20,
    // Runs its callee once, with its operands as the parameters.
    kWrapsCallee = 1 << 21,
    // The steps of an asynchronous operation. Each later one has the step
    // before it as its first operand.
    kStartsAsync = 1 << 22,
    kUpdatesAsync = 1 << 23,
    kFinishesAsync = 1 << 24,
  };

  std::string_view name;
  int arity;
  uint32_t traits;
  // Without those that any instruction may have; see kCommonFields.
  absl::Span<const FieldUse> fields;
};

inline constexpr Field kCommonFields[] = {
    Field::kBackendConfig, Field::kStatistics, Field::kOriginalValue,
    Field::kUnknownFields};

extern const OpcodeInfo kOpcodes[kNumOpcodes];

inline const OpcodeInfo& Info(Opcode opcode) {
  return kOpcodes[static_cast<int>(opcode)];
}
inline std::string_view Name(Opcode opcode) { return Info(opcode).name; }
std::optional<Opcode> OpcodeNamed(std::string_view name);

// Whether it has any of the traits.
inline bool HasTrait(Opcode opcode, uint32_t traits) {
  return Info(opcode).traits & traits;
}

inline bool IsElementwise(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kElementwise);
}
inline bool RearrangesOperand(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kRearranges);
}
inline bool ForwardsOperand(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kForwards);
}
inline bool IsPlumbing(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kPlumbing);
}
inline bool IsConversion(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kConversion);
}
inline bool IsProduct(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kProduct);
}
inline bool Accumulates(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kAccumulates);
}
inline bool AllowsMixedPrecision(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kMixedPrecision);
}
inline bool IsCostly(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kCostly);
}
inline bool IsCommutative(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kCommutative);
}
inline bool IsAssociative(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kAssociative);
}
inline bool IsCollective(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kCollective);
}
inline bool IsBarrier(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kBarrier);
}
inline bool IsControlFlow(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kControlFlow);
}
inline bool WrapsCallee(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kWrapsCallee);
}
inline bool StartsAsync(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kStartsAsync);
}
inline bool FinishesAsync(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kFinishesAsync);
}

// Whether it only moves elements, and computes none.
inline bool IsMovement(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kRearranges | OpcodeInfo::kJoins);
}
// Whether the result's element type is given, and not inferred.
inline bool ChoosesElementType(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kConversion | OpcodeInfo::kProduct);
}
// Whether its callees are parts of the program that work on whole values,
// unlike a reducer or a comparator, which it applies to elements.
inline bool CallsOnArrays(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kControlFlow | OpcodeInfo::kWrapsCallee);
}
// Whether it is a step of an asynchronous operation other than the first.
inline bool ContinuesAsync(Opcode opcode) {
  return HasTrait(opcode,
                  OpcodeInfo::kUpdatesAsync | OpcodeInfo::kFinishesAsync);
}

// For instance `OpcodesWhere(IsElementwise)`, as the roots of a rule.
std::vector<Opcode> OpcodesWhere(bool (*holds)(Opcode));

template <typename Sink>
void AbslStringify(Sink& sink, Opcode opcode) {
  sink.Append(Name(opcode));
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_OPCODE_H_
