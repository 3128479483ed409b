// Tuples, control flow, and the ops that order others.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "compiler/mlir/exporter.h"
#include "compiler/mlir/forms.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::stablehlo_internal {
namespace {

// Each op that takes a tuple spells out its type.
constexpr size_t kMaxRepeatedTupleSize = 16;

// It is an argument of its block already.
absl::Status EmitParameter(Translation& t) { return absl::OkStatus(); }

// A tuple becomes an op only to hold annotations. The sharding of a root is
// that of the results.
absl::Status EmitTuple(Translation& t) {
  const Instruction* hlo = t.hlo();
  Result* result = t.exporter().Keep({hlo, t.shape()});
  for (size_t i = 0; i < hlo->num_operands(); ++i)
    result->elements.push_back(t.OperandResult(i));
  if (!hlo->attributes().empty() ||
      (!hlo->sharding().empty() && !hlo->is_root()))
    result->whole =
        t.Create(t.AllOperands(), t.TypeOf(t.shape()))->getResult(0);
  return t.Define(result);
}

absl::Status EmitGetTupleElement(Translation& t) {
  const std::vector<Result*>& elements = t.OperandResult(0)->elements;
  const int64_t index = t.Get(field::kTupleIndex);
  if (!elements.empty() && t.hlo()->attributes().empty() &&
      t.hlo()->sharding().empty())
    return t.Define(elements[index]);
  mlir::Value tuple;
  if (elements.size() <= kMaxRepeatedTupleSize) {
    tuple = t.Operand(0);
  } else {
    tuple = t.Derive("stablehlo.tuple", t.exporter().Whole(elements[index]),
                     Shape::Tuple(t.shape().context(), {t.shape()}));
    t.Set("index", t.builder().getI32IntegerAttr(0));
  }
  return t.DefineWhole(t.Create(tuple, t.TypeOf(t.shape()))->getResult(0));
}

// A branch has no arguments: it refers to the values outside.
absl::Status EmitConditional(Translation& t) {
  const Instruction* hlo = t.hlo();
  if (hlo->operand(0)->type() == ElementType::kPred) t.SetOp("stablehlo.if");
  std::vector<Values> captured;
  for (size_t i = 1; i < hlo->num_operands(); ++i)
    captured.push_back(t.OperandLeaves(i));
  const int branches = static_cast<int>(captured.size());
  mlir::Operation* op = t.Create(
      t.Operand(0), t.exporter().types().OfLeaves(t.shape()), branches);
  for (int i = 0; i < branches; ++i)
    HLOPIPE_RETURN_IF_ERROR(
        t.exporter().FillRegion(hlo, op, i, hlo->callee(i), captured[i]));
  return t.DefineLeaves(op->getResults());
}

// For an op that takes and gives tuples as they are.
absl::Status EmitWhole(Translation& t) {
  return t.DefineWhole(
      t.Create(t.AllOperands(), t.TypeOf(t.shape()))->getResult(0));
}

absl::Status EmitDomain(Translation& t) {
  const ShardingDomain& domain = OrDefault(t.Get(field::kDomain));
  t.SetDialectAttr("kind", "kind sharding");
  t.SetString("entry_metadata", domain.entry.ToString());
  t.SetString("exit_metadata", domain.exit.ToString());
  return EmitWhole(t);
}

using enum Opcode;

constexpr Form kForms[] = {
    {kAddDependency, "mhlo.add_dependency", EmitWhole},
    {kAfterAll, "stablehlo.after_all"},
    {kConditional, "stablehlo.case", EmitConditional},
    {kDomain, "mhlo.domain", EmitDomain},
    {kGetTupleElement,
     "stablehlo.get_tuple_element",
     EmitGetTupleElement,
     {{"index", Field::kTupleIndex, CopiedField::kI32}}},
    {kOptimizationBarrier, "stablehlo.optimization_barrier"},
    {kParameter, "", EmitParameter},
    {kTuple, "stablehlo.tuple", EmitTuple},
    {kWhile, "stablehlo.while"},
};

}  // namespace

absl::Span<const Form> ControlForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
