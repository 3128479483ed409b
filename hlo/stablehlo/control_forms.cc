// Tuples, control flow, and the ops that order others.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/sharding.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

// --- Tuples.

// Each op that takes a tuple spells out its type.
constexpr size_t kMaxRepeatedTupleSize = 16;

// It is an argument of its block already.
absl::Status WriteParameter(OpExport& op) {
  if (!op.hlo()->control_predecessors().empty())
    return NoForm("a parameter that waits for another instruction");
  return absl::OkStatus();
}

// Plumbing becomes an op only to hold what is said about it. Without one it has
// the shape `implied`.
bool NeedsOp(const OpExport& op, Shape implied) {
  const Instruction* hlo = op.hlo();
  return !hlo->attributes().empty() || Exporter::NeedsCarrying(hlo) ||
         (!hlo->sharding().empty() &&
          !op.exporter().ResultsHaveShardingOf(hlo)) ||
         (implied != hlo->shape() && Compatible(implied, hlo->shape()));
}

void ReadTuple(OpImport& op) {
  const XlaOp tuple = op.Add(op.Operands(), {});
  op.Define(tuple);
  if (op.ok() && op.Flag(carried::kFlattened)) op.plumbing().Prefer(tuple);
}

// Whether another tuple has the same operands, so that its leaves alone would
// not say which of the two an op takes.
bool HasTwin(const Instruction* tuple) {
  if (tuple->shape().leaf_count() == 0) return false;
  const Instruction* least_used = tuple->operand(0);
  for (const Instruction* operand : tuple->operands()) {
    if (operand->num_uses() < least_used->num_uses()) least_used = operand;
  }
  for (const Instruction* user : least_used->users()) {
    if (user != tuple && user->is(Opcode::kTuple) &&
        user->operands() == tuple->operands())
      return true;
  }
  return false;
}

absl::Status WriteTuple(OpExport& op) {
  const Instruction* hlo = op.hlo();
  Result* result = op.exporter().Keep({hlo, op.shape()});
  ShapeList shapes;
  for (size_t i = 0; i < hlo->num_operands(); ++i) {
    result->elements.push_back(op.OperandResult(i));
    shapes.push_back(hlo->operand(i)->shape());
  }
  if (NeedsOp(op, Shape::Tuple(op.shape().context(), shapes))) {
    if (HasTwin(hlo)) return op.EmitWhole();
    op.Set(carried::kFlattened, op.make().Unit());
    result->whole =
        op.Create(op.AllOperands(), {op.TypeOf(op.shape())})->result();
  }
  return op.Define(result);
}

void ReadGetTupleElement(OpImport& op) {
  // The exporter wraps the one element that it wants of a large tuple.
  Instruction* tuple = op.Operand(0).instruction();
  const auto is_implied = [&](const Instruction* x, Opcode opcode) {
    return x->is(opcode) && op.plumbing().IsImplied(x);
  };
  if (!is_implied(tuple, Opcode::kTuple) || tuple->num_operands() != 1 ||
      !is_implied(tuple->operand(0), Opcode::kGetTupleElement) ||
      op.Int("index") != 0)
    return op.Emit();
  const Instruction* element = tuple->operand(0);
  op.Set(field::kTupleIndex, element->Get(field::kTupleIndex));
  op.Emit({XlaOp(op.builder(), element->operand(0))});
}

absl::Status WriteGetTupleElement(OpExport& op) {
  const Instruction* source = op.hlo()->operand(0);
  const std::vector<Result*>& elements = op.OperandResult(0)->elements;
  const int64_t index = op.Get(field::kTupleIndex);
  const bool waits = source->is(Opcode::kTuple) && source->has_control_edges();
  if (!elements.empty() && !waits &&
      !NeedsOp(op, source->shape().element(index)))
    return op.Define(elements[index]);

  if (elements.size() <= kMaxRepeatedTupleSize || waits) return op.EmitWhole();
  const mir::Value tuple =
      op.Adapt("stablehlo.tuple", {op.exporter().Whole(elements[index])},
               Shape::Tuple(op.shape().context(), {op.shape()}));
  op.Set("index", op.make().Int32(0));
  return op.DefineWhole(op.Create({tuple}, {op.TypeOf(op.shape())})->result());
}

// --- Loops and branches. What their regions capture becomes part of their one
// parameter.

// `values` and what the body captures, as the parameter of its computation.
XlaOp ParameterFor(OpImport& op, size_t index, XlaOpList values) {
  for (const mir::Value value : op.bodies()[index].captured)
    values.push_back(op.ValueOf(value));
  const auto parameters = op.callee(index)->parameters();
  return op.Pack(values,
                 parameters.size() == 1 ? parameters[0]->shape() : Shape());
}

void PlanWhile(OpImport& op) {
  const std::vector<mir::Value> captured = op.Captures(op.op().regions);
  const ShapeList state = op.OperandShapes();
  for (const size_t index : {0, 1}) {
    Body& body = op.PlanRegion(index);
    body.name = index == 0 ? "while_condition" : "while_body";
    body.given = state;
    body.captured = captured;
    body.has_one_parameter = true;
    body.returns_captured = index == 1;
  }
}

// The op's sharding, for a state that goes on with captured values.
Sharding WithCaptured(OpImport& op, XlaOp loop) {
  const Sharding own = op.sharding();
  if (own.SuitsAnyShape()) return own;
  std::vector<Sharding> leaves(own.leaves().begin(), own.leaves().end());
  if (!own.is_tuple()) leaves.assign(op.shape().leaf_count(), own);
  leaves.resize(
      loop.shape().leaf_count(),
      op.Check(Sharding::OfKind(op.context(), Sharding::Kind::kUnknown)));
  return op.Check(Sharding::Tuple(op.context(), leaves));
}

void ReadWhile(OpImport& op) {
  const XlaOp loop = op.Add({ParameterFor(op, 0, op.Operands())}, {});
  if (op.bodies()[0].captured.empty() || !op.ok()) return op.Define(loop);
  if (!op.sharding().empty()) op.SetShardingOf(loop, WithCaptured(op, loop));
  op.SetSharding({});
  XlaOpList results;
  for (size_t i = 0; i < op.num_operands(); ++i)
    results.push_back(op.plumbing().Element(loop, static_cast<int64_t>(i)));
  op.DefineEach(results);
}

void PlanConditional(OpImport& op) {
  for (size_t i = 0; i < op.op().regions.size(); ++i) {
    const mir::Op* first = op.op().regions[i].first;
    Body& body = op.PlanRegion(i);
    body.name = "branch";
    body.has_one_parameter = true;
    if (first == nullptr || first->Find(carried::kArguments) == nullptr) {
      body.captured = op.Captures(op.op().regions.subspan(i, 1));
      continue;
    }
    for (const mir::Value value : first->operands) {
      op.ValueOf(value);  // Fails unless it is at hand.
      body.captured.push_back(value);
    }
  }
}

void ReadConditional(OpImport& op) {
  XlaOpList operands = {op.Operand(0)};
  for (size_t i = 0; i < op.callees().size(); ++i)
    operands.push_back(ParameterFor(op, i, {}));
  op.Emit(operands);
}

// A branch must be able to tell apart the leaves of its parameter, even if it
// is given one value for two of them.
Values Distinct(OpExport& op, Values leaves, Shape shape) {
  absl::flat_hash_set<mir::Value> seen;
  const ShapeList shapes = LeafShapes(shape);
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (!seen.insert(leaves[i]).second && shapes[i].is_array())
      leaves[i] = op.Adapt("stablehlo.convert", {leaves[i]}, shapes[i]);
  }
  return leaves;
}

absl::Status WriteConditional(OpExport& op) {
  const Instruction* hlo = op.hlo();
  if (hlo->operand(0)->type() == ElementType::kPred) op.SetOp("stablehlo.if");
  std::vector<Values> captured;
  for (size_t i = 1; i < hlo->num_operands(); ++i)
    captured.push_back(
        Distinct(op, op.OperandLeaves(i), hlo->operand(i)->shape()));
  mir::Op* made =
      op.Create({op.Operand(0)}, op.LeafTypes(op.shape()), captured.size());
  for (size_t i = 0; i < captured.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(
        op.exporter().FillRegion(hlo, made, i, hlo->callee(i), captured[i]));
  return op.DefineLeaves(ResultsOf(made));
}

// --- The rest.

void ReadBarrier(OpImport& op) {
  op.Emit({op.Pack(op.Operands(), op.carried_shape())});
}

// A portable artifact has these between the types of two dialects.
void ReadCast(OpImport& op) { op.DefineEach(op.Operands()); }

absl::Status WriteWhole(OpExport& op) { return op.EmitWhole(); }

constexpr std::string_view kEntry = "entry_metadata", kExit = "exit_metadata";

void ReadDomain(OpImport& op) {
  AnnotationReader& annotations = op.importer().annotations();
  const ShardingDomain domain = {annotations.ClassicSharding(op, kEntry),
                                 annotations.ClassicSharding(op, kExit)};
  if (domain.entry.empty() || domain.exit.empty())
    return op.Refuse("needs '", kEntry, "' and '", kExit, "'");
  op.Set(field::kDomain, op.context().InternRecord(domain));
  op.Emit();
}

absl::Status WriteDomain(OpExport& op) {
  const ShardingDomain& domain = OrDefault(op.Get(field::kDomain));
  op.Set("kind", op.make().Enum(op.op(), "kind", "sharding"));
  op.SetString(kEntry, domain.entry.ToString());
  op.SetString(kExit, domain.exit.ToString());
  return op.EmitWhole();
}

using enum Opcode;

// clang-format off
constexpr Form kForms[] = {
    {kAddDependency, "mhlo.add_dependency", {}, ReadOp, WriteWhole},
    {kAfterAll, "stablehlo.after_all"},
    {kAfterAll, "stablehlo.create_token", {}, ReadOp, nullptr},
    {kConditional, "stablehlo.case", {}, ReadConditional, WriteConditional,
     PlanConditional},
    {kConditional, "stablehlo.if", {}, ReadConditional, nullptr,
     PlanConditional},
    {kDomain, "mhlo.domain", {}, ReadDomain, WriteDomain},
    {kGetTupleElement, "stablehlo.get_tuple_element",
     {{"index", Field::kTupleIndex, FieldAttribute::kI32}},
     ReadGetTupleElement, WriteGetTupleElement},
    {kOptimizationBarrier, "stablehlo.optimization_barrier", {}, ReadBarrier},
    {kParameter, "", {}, nullptr, WriteParameter},
    {kTuple, "stablehlo.tuple", {}, ReadTuple, WriteTuple},
    {kWhile, "stablehlo.while", {}, ReadWhile, WriteOp, PlanWhile},
    SpelledOut("builtin.unrealized_conversion_cast", ReadCast),
};
// clang-format on

}  // namespace

absl::Span<const Form> ControlForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
