// The one table between ops and instructions. Each family of ops has its rows
// in a file of its own, beside the functions that they name:
//
//     {kTranspose, "stablehlo.transpose", {{"permutation", kDimensions}}}
//
// A row names the opcode, the op, and the attributes that are fields as they
// stand. That is all that most ops need. For the others a function in each
// direction adds what those cannot say; see op_import.h and op_export.h.
//
// To add a family, declare it here and list it in forms.cc.

#ifndef HLOPIPE_HLO_STABLEHLO_FORMS_H_
#define HLOPIPE_HLO_STABLEHLO_FORMS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {

class OpExport;
class OpImport;

// An attribute that has the value of a field, or a group of such attributes.
struct FieldAttribute {
  enum Spelling : uint8_t {
    kPlain,     // As suits the kind of the field.
    kI32,       // An integer, saturated to 32 bits.
    kOnlyItem,  // A list of one integer, as that integer.
    kUnit,      // A flag that is there or not.
  };

  std::string_view name;
  Field field = {};
  Spelling spelling = kPlain;
  // Of an enumeration or a group, as in `#stablehlo.gather<...>`.
  std::string_view mnemonic;
  absl::Span<const FieldAttribute> members;
};

constexpr FieldAttribute Enumerated(std::string_view name, Field field,
                                    std::string_view mnemonic) {
  return {.name = name, .field = field, .mnemonic = mnemonic};
}
constexpr FieldAttribute Group(std::string_view name, std::string_view mnemonic,
                               absl::Span<const FieldAttribute> members) {
  return {.name = name, .mnemonic = mnemonic, .members = members};
}

// What a row does unless it says otherwise: one instruction for the op, one op
// for the instruction, and a callee for each region.
void ReadOp(OpImport& op);
absl::Status WriteOp(OpExport& op);
void PlanRegions(OpImport& op);

struct Form {
  Opcode opcode;
  std::string_view op;
  FieldAttribute fields[4];
  // Null where the row serves only the other direction.
  void (*read)(OpImport&) = ReadOp;
  absl::Status (*write)(OpExport&) = WriteOp;
  // Runs before `read`, and says which regions and functions that one needs as
  // computations. They are imported in between, so nothing recurses.
  void (*plan)(OpImport&) = PlanRegions;
};

// The row of an op that has no opcode, and that `read` spells out.
constexpr Form SpelledOut(std::string_view op, void (*read)(OpImport&),
                          void (*plan)(OpImport&) = PlanRegions) {
  return {Opcode::kUnknown, op, {}, read, nullptr, plan};
}

absl::Span<const Form> CallForms();
absl::Span<const Form> ChloForms();
absl::Span<const Form> CollectiveForms();
absl::Span<const Form> ControlForms();
absl::Span<const Form> DataForms();
absl::Span<const Form> DynamicForms();
absl::Span<const Form> ElementwiseForms();
absl::Span<const Form> MathForms();
absl::Span<const Form> ProductForms();
absl::Span<const Form> QuantizationForms();
absl::Span<const Form> ShapeForms();
absl::Span<const Form> ShardyForms();
absl::Span<const Form> TransferForms();

// These give null if there is none. An op of MHLO that has no row is read like
// its namesake in StableHLO or CHLO.
const Form* FormToRead(std::string_view op);
const Form* FormToWrite(Opcode opcode);

// The rows of the composites and custom calls that stand for other ops. They
// give null for the rest.
const Form* ChloFormOfComposite(const mir::Op& op);
const Form* DynamicFormOfCustomCall(const mir::Op& op);

// The `fields` of a row, from the op's attributes and to them.
void ReadFields(OpImport& op, absl::Span<const FieldAttribute> fields);
void WriteFields(OpExport& op, absl::Span<const FieldAttribute> fields);
// The same with other values than the instruction's.
void WriteFields(OpExport& op, absl::Span<const FieldAttribute> fields,
                 Properties values);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_FORMS_H_
