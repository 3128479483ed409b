#include "hlo/stablehlo/op_export.h"

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/precision.h"

namespace hlopipe::stablehlo_internal {

absl::Status ExportInstruction(Exporter& exporter, const Instruction* hlo) {
  const Form* form = FormToWrite(hlo->opcode());
  if (form == nullptr) return NoForm("this opcode");
  OpExport op(exporter, hlo, form->op);
  if (op.Has(Field::kUnknownFields))
    return NoForm(op.Get(field::kUnknownFields));
  WriteFields(op, form->fields);
  return form->write(op);
}

OpExport::OpExport(Exporter& exporter, const Instruction* hlo,
                   std::string_view op)
    : exporter_(exporter),
      hlo_(hlo),
      op_(op),
      precision_(CommonPrecision(hlo)) {
  if (Has(Field::kBackendConfig))
    SetString(kBackendConfig, Get(field::kBackendConfig));
  // XLA makes a tuple only of several results, and wants a sharding to match.
  const bool keeps_tuples = hlo->is(Opcode::kTuple) ||
                            hlo->is(Opcode::kGetTupleElement) ||
                            hlo->is(Opcode::kCustomCall);
  const Sharding sharding = hlo->sharding();
  SetSharding(sharding.leaves().size() == 1 && hlo->shape().is_tuple() &&
                      !keeps_tuples
                  ? sharding.leaves()[0]
                  : sharding);
}

absl::Status OpExport::Refuse(absl::Span<const Field> fields) const {
  for (const Field field : fields) {
    if (Has(field)) return NoForm("its ", Info(field).name);
  }
  return absl::OkStatus();
}

// --- Operands.

mir::Value OpExport::Operand(size_t i) {
  if (precision_ && !hlo_->operand(i)->shape().is_tuple())
    return OperandLeaves(i)[0];
  return exporter_.Whole(OperandResult(i));
}

Values OpExport::AllOperands() {
  Values operands;
  for (size_t i = 0; i < hlo_->num_operands(); ++i)
    operands.push_back(Operand(i));
  return operands;
}

Values OpExport::OperandLeaves(size_t i) {
  Values leaves;
  exporter_.AppendLeaves(OperandResult(i), leaves);
  if (!precision_) return leaves;
  return exporter_.Convert(hlo_, leaves,
                           InPrecision(hlo_->operand(i)->shape(), precision_));
}

Values OpExport::AllOperandLeaves() {
  Values leaves;
  for (size_t i = 0; i < hlo_->num_operands(); ++i) {
    const Values own = OperandLeaves(i);
    leaves.insert(leaves.end(), own.begin(), own.end());
  }
  return leaves;
}

// --- The main op.

void OpExport::SetSharding(Sharding sharding) {
  Set(kSharding,
      sharding.empty() ? nullptr : make().String(sharding.ToString()));
  carries_sharding_ = sharding != hlo_->sharding();
}

Sharding OpExport::LeafSharding(size_t leaf) const {
  const Sharding whole = hlo_->sharding();
  return leaf < whole.leaves().size() ? whole.leaves()[leaf] : whole;
}

void OpExport::StandIn() {
  stands_in_ = true;
  for (const Field field : hlo_->properties().fields()) Carry(field);
}

AttributeList OpExport::TakeAttributes() {
  carries_sharding_ = !hlo_->sharding().empty();
  if (Has(Field::kBackendConfig)) Carry(Field::kBackendConfig);
  return std::exchange(attributes_, {});
}

void OpExport::AddCarried(TypeSpan results, AttributeList& attributes) {
  exporter_.Carry(hlo_, carried_fields_, attributes);
  const Shape shape = hlo_->shape();
  const mir::Type* implied =
      results.size() == 1 ? results[0] : exporter_.types().Tuple(results);
  if (precision_ || !shape.has_default_layout() || implied != TypeOf(shape))
    attributes.Set(carried::kShape, make().ShapeText(shape));
  if (carries_sharding_)
    attributes.Set(carried::kSharding,
                   make().String(hlo_->sharding().ToString()));
  if (stands_in_)
    attributes.Set(carried::kOpcode, make().String(Name(hlo_->opcode())));
}

mir::Op* OpExport::Create(ValueSpan operands, TypeSpan results,
                          size_t num_regions) {
  AttributeList attributes = attributes_;
  AddCarried(results, attributes);
  return exporter_.Create(hlo_, op_, operands, results, std::move(attributes),
                          num_regions);
}

mir::Op* OpExport::CreatePart(size_t index, ValueSpan operands, TypeSpan all,
                              size_t num_regions) {
  AttributeList attributes = attributes_;
  if (index + 1 < all.size()) {
    attributes.Set(carried::kContinued, make().Unit());
  } else {
    AddCarried(all, attributes);
  }
  return exporter_.Create(hlo_, op_, operands, {all[index]},
                          std::move(attributes), num_regions);
}

absl::Status OpExport::Emit(ValueSpan operands) {
  mir::Op* op = Create(operands, LeafTypes(shape()), hlo_->callees().size());
  HLOPIPE_RETURN_IF_ERROR(FillRegions(op));
  return DefineLeaves(ResultsOf(op));
}

absl::Status OpExport::EmitForEach(ValueSpan operands) {
  const TypeList types = LeafTypes(shape());
  if (types.empty()) {
    // There is no array to apply it to, and a tuple holds what is said of it.
    const Values whole = AllOperands();
    TypeList parts;
    for (const mir::Value value : whole)
      parts.push_back(exporter_.tree().TypeOf(value));
    attributes_ = {};
    StandIn();
    SetOp("stablehlo.tuple");
    SetSharding({});
    Create(whole, {exporter_.types().Tuple(parts)});
  }
  Values results;
  for (size_t i = 0; i < types.size(); ++i) {
    SetSharding(LeafSharding(i));
    mir::Op* op = CreatePart(i, {operands[i]}, types, hlo_->callees().size());
    HLOPIPE_RETURN_IF_ERROR(FillRegions(op));
    results.push_back(op->result());
  }
  return DefineLeaves(results);
}

absl::Status OpExport::EmitWhole() {
  return DefineWhole(Create(AllOperands(), {TypeOf(shape())})->result());
}

absl::Status OpExport::FillRegions(mir::Op* op) {
  for (size_t i = 0; i < op->regions.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(exporter_.FillRegion(hlo_, op, i, hlo_->callee(i),
                                                 std::nullopt, precision_));
  return absl::OkStatus();
}

mir::Value OpExport::Constant(const Literal& array) {
  return Adapt("stablehlo.constant", {},
               array.GetShape(hlo_->shape().context()),
               {{"value", make().Elements(array)}});
}

// --- The instruction's value.

absl::Status OpExport::Define(Result* result) {
  exporter_.ResultOf(hlo_) = result;
  return absl::OkStatus();
}

absl::Status OpExport::DefineWhole(mir::Value value) {
  if (precision_ && !shape().is_tuple()) return DefineLeaves({value});
  return Define(exporter_.Keep({hlo_, shape(), value}));
}

absl::Status OpExport::DefineLeaves(ValueSpan leaves) {
  Values converted;
  if (precision_)
    leaves = converted = exporter_.Convert(hlo_, leaves, hlo_->shape());
  return Define(exporter_.FromLeaves(hlo_, hlo_->shape(), leaves));
}

}  // namespace hlopipe::stablehlo_internal
