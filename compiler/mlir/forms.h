// What each opcode becomes. There is a table for each family of ops, with one
// row for each opcode:
//
//   {kTranspose, "stablehlo.transpose", EmitOp, {{"permutation", kDimensions}}}
//
// A row names the op and the fields that carry over as they are. Its function
// adds what they cannot say, and then calls `Translation::Emit`.

#ifndef HLOPIPE_COMPILER_MLIR_FORMS_H_
#define HLOPIPE_COMPILER_MLIR_FORMS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "compiler/mlir/exporter.h"
#include "compiler/mlir/precision.h"
#include "hlo/base/errors.h"
#include "hlo/ir/instruction.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OperationSupport.h"

namespace hlopipe::stablehlo_internal {

class Translation;

// Emits the op of the row, with nothing added.
absl::Status EmitOp(Translation& t);

// An attribute that has the value of a field.
struct CopiedField {
  enum Spelling : uint8_t {
    kPlain,     // As suits the kind of the field.
    kI32,       // An integer, saturated to 32 bits.
    kOnlyItem,  // A list of one integer, as that integer.
  };

  std::string_view name;
  Field field;
  Spelling spelling = kPlain;
};

struct Form {
  Opcode opcode;
  std::string_view op;
  absl::Status (*emit)(Translation&) = EmitOp;
  CopiedField fields[3];
};

absl::Span<const Form> ElementwiseForms();
absl::Span<const Form> DataForms();
absl::Span<const Form> MathForms();
absl::Span<const Form> ControlForms();
absl::Span<const Form> CallForms();
absl::Span<const Form> CommunicationForms();

// Writes the ops for one instruction, and sets its Result.
absl::Status Translate(Exporter& exporter, const Instruction* instruction);

template <typename... Parts>
absl::Status NoForm(const Parts&... what) {
  return Unimplemented("StableHLO has no form for ", what...);
}

// One instruction on its way to becoming ops. If its precisions differ, its
// operands and its shape are seen here in their common one; see precision.h.
class Translation {
 public:
  Translation(Exporter& exporter, const Instruction* hlo, std::string_view op)
      : exporter_(exporter),
        hlo_(hlo),
        op_(op),
        precision_(CommonPrecision(hlo)) {}

  Exporter& exporter() const { return exporter_; }
  mlir::OpBuilder& builder() const { return exporter_.builder(); }
  mlir::Type TypeOf(Shape shape) const { return exporter_.types().Of(shape); }

  const Instruction* hlo() const { return hlo_; }
  Shape shape() const { return InPrecision(hlo_->shape(), precision_); }
  bool mixes_precisions() const { return precision_.has_value(); }
  template <typename T>
  T Get(FieldKey<T> key) const {
    return hlo_->Get(key);
  }
  bool Has(Field field) const { return hlo_->properties().Has(field); }
  // Fails if one of these fields does not have its default.
  absl::Status Refuse(absl::Span<const Field> fields) const;

  // --- Operands.

  Result* OperandResult(size_t i) const {
    return exporter_.ResultOf(hlo_->operand(i));
  }
  mlir::Value Operand(size_t i);
  Values AllOperands();
  Values OperandLeaves(size_t i);
  Values AllOperandLeaves();

  // --- The main op, which has the sharding.

  void SetOp(std::string_view op) { op_ = op; }
  void Set(std::string_view name, mlir::Attribute value) {
    attributes_.set(name, value);
  }
  void SetInt(std::string_view name, int64_t value);
  void SetInts(std::string_view name, Dims values);
  void SetString(std::string_view name, std::string_view value);
  // `name = #stablehlo<text>`, or in the dialect of the op if that is another.
  void SetDialectAttr(std::string_view name, std::string_view text);
  // `name = #stablehlo<kind VALUE>`, with the name that HLO has for the value.
  void SetEnum(std::string_view name, std::string_view kind, Field field);

  // Adds it with a result for each leaf of the shape and a region for each
  // callee, and makes that the instruction's value.
  absl::Status Emit(mlir::ValueRange operands);
  absl::Status Emit() { return Emit(AllOperandLeaves()); }
  // For an op that takes one array: adds one for each leaf of the shape.
  absl::Status EmitForEach(mlir::ValueRange operands);
  // Adds it with empty regions, and does no more.
  mlir::Operation* Create(mlir::ValueRange operands, mlir::TypeRange results,
                          int num_regions = 0);
  absl::Status FillRegions(mlir::Operation* op);

  // --- Further ops, each with one result.

  mlir::Value Derive(std::string_view op, mlir::ValueRange operands,
                     Shape shape,
                     llvm::ArrayRef<mlir::NamedAttribute> attributes = {});
  mlir::Value Constant(const Literal& literal);
  // `value` has the shape `from`. It is returned as it is if the types agree.
  mlir::Value Convert(mlir::Value value, Shape from, ElementType to);

  // --- The instruction's value.

  absl::Status Define(Result* result);
  absl::Status DefineWhole(mlir::Value value);
  absl::Status DefineLeaves(mlir::ValueRange leaves);

 private:
  Exporter& exporter_;
  const Instruction* hlo_;
  std::string_view op_;
  const std::optional<ElementType> precision_;
  mlir::NamedAttrList attributes_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_FORMS_H_
