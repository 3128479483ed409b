#include "compiler/mlir/forms.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/exporter.h"
#include "compiler/mlir/precision.h"
#include "compiler/mlir/signature.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace hlopipe::stablehlo_internal {
namespace {

using FormTable = std::array<const Form*, kNumOpcodes>;

FormTable MakeFormTable() {
  FormTable table = {};
  for (const absl::Span<const Form> family :
       {ElementwiseForms(), DataForms(), MathForms(), ControlForms(),
        CallForms(), CommunicationForms()}) {
    for (const Form& form : family)
      table[static_cast<int>(form.opcode)] = &form;
  }
  return table;
}

mlir::Attribute FieldAttr(const Translation& t, const CopiedField& copied) {
  mlir::Builder& builder = t.builder();
  const Field field = copied.field;
  switch (Info(field).kind) {
    case FieldKind::kBool:
      return builder.getBoolAttr(t.Get(KeyOf<bool>(field)));
    case FieldKind::kFloat:
      return builder.getF32FloatAttr(t.Get(KeyOf<float>(field)));
    case FieldKind::kString:
      return builder.getStringAttr(t.Get(KeyOf<std::string_view>(field)));
    case FieldKind::kIntPairs:
      return MatrixAttr(builder, t.Get(KeyOf<Dims>(field)), 2);
    case FieldKind::kInts:
      if (copied.spelling == CopiedField::kOnlyItem)
        return builder.getI64IntegerAttr(t.Get(KeyOf<Dims>(field))[0]);
      return IntsAttr(builder, t.Get(KeyOf<Dims>(field)));
    default:
      const int64_t value = t.Get(KeyOf<int64_t>(field));
      if (copied.spelling != CopiedField::kI32)
        return builder.getI64IntegerAttr(value);
      return builder.getI32IntegerAttr(static_cast<int32_t>(
          std::min<int64_t>(value, std::numeric_limits<int32_t>::max())));
  }
}

// XLA makes a tuple only of several results, and wants a sharding to match.
void SetSharding(Translation& t) {
  const Sharding sharding = t.hlo()->sharding();
  if (sharding.empty()) return;
  t.SetString(kSharding, sharding.ToString());
  const bool keeps_tuples = t.hlo()->is(Opcode::kTuple) ||
                            t.hlo()->is(Opcode::kGetTupleElement) ||
                            t.hlo()->is(Opcode::kCustomCall);
  if (t.shape().leaf_count() == 1 && !keeps_tuples)
    t.SetString(kSharding, LeafShardings(t.hlo())[0]);
}

}  // namespace

absl::Status Translate(Exporter& exporter, const Instruction* instruction) {
  static const FormTable kForms = MakeFormTable();
  const Form* form = kForms[static_cast<int>(instruction->opcode())];
  if (form == nullptr) return NoForm("this opcode");
  Translation t(exporter, instruction, form->op);
  if (t.Has(Field::kUnknownFields)) return NoForm(t.Get(field::kUnknownFields));
  for (const CopiedField& copied : form->fields) {
    if (!copied.name.empty()) t.Set(copied.name, FieldAttr(t, copied));
  }
  if (t.Has(Field::kBackendConfig))
    t.SetString("backend_config", t.Get(field::kBackendConfig));
  SetSharding(t);
  return form->emit(t);
}

absl::Status EmitOp(Translation& t) { return t.Emit(); }

absl::Status Translation::Refuse(absl::Span<const Field> fields) const {
  for (const Field field : fields) {
    if (Has(field)) return NoForm("its ", Info(field).name);
  }
  return absl::OkStatus();
}

mlir::Value Translation::Operand(size_t i) {
  if (precision_ && !hlo_->operand(i)->shape().is_tuple())
    return OperandLeaves(i)[0];
  return exporter_.Whole(OperandResult(i));
}

Values Translation::AllOperands() {
  Values operands;
  for (size_t i = 0; i < hlo_->num_operands(); ++i)
    operands.push_back(Operand(i));
  return operands;
}

Values Translation::OperandLeaves(size_t i) {
  Values leaves;
  exporter_.AppendLeaves(OperandResult(i), leaves);
  if (!precision_) return leaves;
  return exporter_.Convert(hlo_, leaves,
                           InPrecision(hlo_->operand(i)->shape(), precision_));
}

Values Translation::AllOperandLeaves() {
  Values leaves;
  for (size_t i = 0; i < hlo_->num_operands(); ++i)
    leaves.append(OperandLeaves(i));
  return leaves;
}

void Translation::SetInt(std::string_view name, int64_t value) {
  Set(name, builder().getI64IntegerAttr(value));
}

void Translation::SetInts(std::string_view name, Dims values) {
  Set(name, IntsAttr(builder(), values));
}

void Translation::SetString(std::string_view name, std::string_view value) {
  Set(name, builder().getStringAttr(value));
}

void Translation::SetDialectAttr(std::string_view name, std::string_view text) {
  Set(name, DialectAttr(builder(), op_.substr(0, op_.find('.')), text));
}

void Translation::SetEnum(std::string_view name, std::string_view kind,
                          Field field) {
  const std::string_view value =
      Info(field).enum_names[Get(KeyOf<int64_t>(field))];
  SetDialectAttr(
      name,
      absl::StrCat(kind, " ",
                   absl::AsciiStrToUpper(absl::StripPrefix(value, "rng_"))));
}

absl::Status Translation::Emit(mlir::ValueRange operands) {
  mlir::Operation* op = Create(operands, exporter_.types().OfLeaves(shape()),
                               static_cast<int>(hlo_->callees().size()));
  HLOPIPE_RETURN_IF_ERROR(FillRegions(op));
  return DefineLeaves(op->getResults());
}

absl::Status Translation::EmitForEach(mlir::ValueRange operands) {
  const std::vector<std::string> shardings = LeafShardings(hlo_);
  Values results;
  for (const mlir::Type type : exporter_.types().OfLeaves(shape())) {
    const size_t i = results.size();
    if (!shardings[i].empty()) SetString(kSharding, shardings[i]);
    mlir::Operation* op =
        Create(operands[i], type, static_cast<int>(hlo_->callees().size()));
    HLOPIPE_RETURN_IF_ERROR(FillRegions(op));
    results.push_back(op->getResult(0));
  }
  return DefineLeaves(results);
}

mlir::Operation* Translation::Create(mlir::ValueRange operands,
                                     mlir::TypeRange results, int num_regions) {
  return exporter_.Create(hlo_, op_, operands, results, attributes_,
                          num_regions);
}

absl::Status Translation::FillRegions(mlir::Operation* op) {
  for (int i = 0; i < op->getNumRegions(); ++i)
    HLOPIPE_RETURN_IF_ERROR(exporter_.FillRegion(hlo_, op, i, hlo_->callee(i),
                                                 std::nullopt, precision_));
  return absl::OkStatus();
}

mlir::Value Translation::Derive(
    std::string_view op, mlir::ValueRange operands, Shape shape,
    llvm::ArrayRef<mlir::NamedAttribute> attributes) {
  return exporter_.Create(hlo_, op, operands, TypeOf(shape), attributes)
      ->getResult(0);
}

mlir::Value Translation::Constant(const Literal& literal) {
  const Shape shape = literal.GetShape(hlo_->shape().context());
  if (shape.is_token()) return Derive("stablehlo.after_all", {}, shape);
  if (IsPortable(literal))
    return Derive("stablehlo.constant", {}, shape,
                  {{"value", LiteralAttr(builder(), literal)}});
  const Literal bytes =
      Literal::FromBytes(ElementType::kU8, literal.dims(), literal.bytes());
  return Derive("stablehlo.convert", Constant(bytes), shape);
}

mlir::Value Translation::Convert(mlir::Value value, Shape from,
                                 ElementType to) {
  if (from.type() == to) return value;
  return Derive("stablehlo.convert", value, from.WithElementType(to));
}

absl::Status Translation::Define(Result* result) {
  exporter_.ResultOf(hlo_) = result;
  return absl::OkStatus();
}

absl::Status Translation::DefineWhole(mlir::Value value) {
  if (precision_ && !shape().is_tuple()) return DefineLeaves(value);
  return Define(exporter_.Keep({hlo_, shape(), value}));
}

absl::Status Translation::DefineLeaves(mlir::ValueRange leaves) {
  Values converted;
  if (precision_)
    leaves = converted = exporter_.Convert(hlo_, leaves, hlo_->shape());
  return Define(exporter_.FromLeaves(hlo_, hlo_->shape(), leaves));
}

}  // namespace hlopipe::stablehlo_internal
