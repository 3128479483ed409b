#include "hlo/stablehlo/op_import.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hlo/builder/emitter.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/carried.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/shardy_forms.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

// XLA's exporter writes it on ops whose layout is not the default.
constexpr std::string_view kXlaShape = "xla_shape";

void ForEachOperand(const mir::Block& block,
                    absl::FunctionRef<void(mir::Value)> visit) {
  for (const mir::Op* op = block.first; op != nullptr; op = op->next) {
    for (const mir::Value operand : op->operands) visit(operand);
    for (const mir::Block& region : op->regions) ForEachOperand(region, visit);
  }
}

}  // namespace

OpImport::OpImport(Importer& importer, Frame& frame, const Form& form)
    : AttributeReader(frame.op->attributes, frame.builder),
      importer_(importer),
      frame_(frame),
      form_(form),
      op_(*frame.op),
      first_id_(importer.module().instruction_id_limit()),
      operands_(op_.operands),
      opcode_(form.opcode),
      fields_(context()),
      annotations_(importer.annotations().Read(*this, op_.location)) {
  for (uint32_t i = 0; i < op_.num_results; ++i)
    results_.push_back(op_.result(i));
  AnnotateBuilder();
  ReadShardyAttributes(*this);
  if (HasCarried(op_.attributes)) ReadCarriedFrom(op_.attributes);
}

void OpImport::AnnotateBuilder() {
  builder()->SetAnnotations(
      {annotations_.metadata,
       frame_.scope.empty() ? hints()
                            : frame_.scope.OverlaidWith(context(), hints())});
}

void OpImport::ReadCarriedFrom(mir::NamedAttributes attributes) {
  carried_ = attributes;
  carried_shape_ = ReadShapeText(carried(), carried::kShape);
}

void OpImport::Plan() {
  if (carried_.empty() || !carried().Flag(carried::kContinued))
    form_.plan(*this);
}

void OpImport::Read() {
  if (!carried_.empty() && carried().Flag(carried::kAdapter))
    return ReadAdapter();
  const bool is_continued =
      !carried_.empty() && carried().Flag(carried::kContinued);
  std::vector<mir::Value>& operands = frame_.continued_operands;
  std::vector<mir::Value>& results = frame_.continued_results;
  if (is_continued || !results.empty()) {
    operands.insert(operands.end(), operands_.begin(), operands_.end());
    results.insert(results.end(), results_.begin(), results_.end());
    for (const mir::Value result : results_) importer_.Bind(result, nullptr);
    if (is_continued) return;
    operands_ = operands;
    results_.assign(results.begin(), results.end());
  }
  if (const Attr config = Find(kBackendConfig);
      config != nullptr && config->kind == AttrKind::kString)
    Set(field::kBackendConfig, config->text);
  if (const Attr opcode = carried().Find(carried::kOpcode)) {
    ReadStandIn(opcode->text);
  } else {
    ReadFields(*this, form_.fields);
    form_.read(*this);
  }
  operands.clear();
  results.clear();
  if (hints().empty() || !ok()) return;
  if (!LeftInstruction())
    return importer_.annotations().ReportEliminated(op_.attributes, op_);
  for (const auto& [key, outer] : frame_.scope) {
    if (const std::optional<std::string_view> own = hints().Find(key.view()))
      importer_.annotations().ReportOverridden(op_, key.view(), *own,
                                               outer.view());
  }
}

void OpImport::ReadAs(const Form& form, mir::NamedAttributes attributes) {
  Reset(attributes);
  opcode_ = form.opcode;
  fields_.Clear(Field::kBackendConfig);
  ReadFields(*this, form.fields);
  form.read(*this);
}

void OpImport::ReadAdapter() {
  if (num_results() != 1) return Refuse("an adapter must have one result");
  Instruction* value = nullptr;
  if (opcode_ == Opcode::kTuple) {
    if (!carried().Flag(carried::kArguments))
      value = plumbing().Tuple(builder(), Operands()).instruction();
  } else if (opcode_ == Opcode::kGetTupleElement) {
    value = plumbing().Element(Operand(0), Int("index")).instruction();
  } else if (num_operands() > 0) {
    value = importer_.Lookup(operands_[0]);
  }
  importer_.Bind(results_[0], value);
}

void OpImport::ReadStandIn(std::string_view opcode) {
  const std::optional<Opcode> named = OpcodeNamed(opcode);
  if (!named || *named == Opcode::kParameter || *named == Opcode::kUnknown)
    return Refuse("no op can stand in for '", opcode, "'");
  opcode_ = *named;
  // Adapters that make a value from nothing have none.
  XlaOpList operands;
  for (const mir::Value value : operands_) {
    if (importer_.Lookup(value) != nullptr) operands.push_back(ValueOf(value));
  }
  const XlaOp value = Add(operands, shape());
  if (opcode_ == Opcode::kAsyncStart) return DefineStarted(value);
  // A `-done` also gives the data that its `recv` has results for.
  if (opcode_ == Opcode::kRecvDone && ok()) {
    if (const mir::Op* recv = importer_.PendingTransfer(operands_[0])) {
      for (uint32_t i = 0; i + 1 < recv->num_results; ++i)
        results_.insert(results_.begin() + i, recv->result(i));
    }
  }
  Define(value);
}

bool OpImport::LeftInstruction() const {
  for (const Instruction* last = builder()->computation()->last();
       last != nullptr && last->id() >= first_id_; last = last->previous()) {
    if (!plumbing().IsImplied(last)) return true;
  }
  return false;
}

// --- Operands and types.

XlaOp OpImport::Operand(size_t i) {
  if (i < num_operands()) return ValueOf(operands_[i]);
  return builder()->ReportError(
      InvalidArgument("needs more than ", num_operands(), " operands"));
}

XlaOpList OpImport::Operands() {
  XlaOpList operands;
  for (const mir::Value value : operands_) operands.push_back(ValueOf(value));
  return operands;
}

XlaOp OpImport::Promoted(size_t i, size_t argument) {
  const XlaOp operand = Operand(i);
  if (!ok() || op_.regions.empty() || argument >= op_.regions[0].num_arguments)
    return operand;
  // The types decide, since an adapter may have converted it already.
  const ElementType wanted = ShapeOf(op_.regions[0].argument(argument)).type();
  return ShapeOf(operands_[i]).type() == wanted
             ? operand
             : ConvertElementType(operand, wanted);
}

XlaOpList OpImport::PromotedOperands() {
  XlaOpList operands;
  for (size_t i = 0; i < num_operands(); ++i)
    operands.push_back(Promoted(i, i));
  return operands;
}

XlaOp OpImport::Pack(XlaOps values, Shape like) {
  return like ? plumbing().Pack(builder(), values, {like})[0]
              : plumbing().OneOrTuple(builder(), values);
}

Shape OpImport::ResultShape(size_t i) {
  if (i < restated_results_.size()) return restated_results_[i];
  if (i < num_results()) return ShapeOf(results_[i]);
  return builder()
      ->ReportError(
          InvalidArgument("needs more than ", num_results(), " results"))
      .shape();
}

ShapeList OpImport::ResultShapes() {
  ShapeList shapes;
  for (size_t i = 0; i < num_results(); ++i) shapes.push_back(ResultShape(i));
  return shapes;
}

Shape OpImport::shape() {
  if (carried_shape_) return carried_shape_;
  return num_results() == 1 ? ResultShape()
                            : Shape::Tuple(context(), ResultShapes());
}

// --- Planning.

Body& OpImport::PlanRegion(size_t index) {
  if (!carried_.empty()) {
    if (const Attr function = Find(carried::OfRegion(index, "function")))
      return PlanFunction(function);
  }
  if (index >= op_.regions.size())
    Refuse("needs more than ", op_.regions.size(), " regions");
  return frame_.bodies.emplace_back(
      Body{.owner = &op_, .region = static_cast<int>(index)});
}

Body& OpImport::PlanFunction(Attr symbol) {
  const mir::Op* function = importer_.FindSymbol(symbol->text);
  if (function == nullptr) Refuse("there is no function @", symbol->text);
  return frame_.bodies.emplace_back(Body{.owner = function});
}

std::vector<mir::Value> OpImport::Captures(
    absl::Span<const mir::Block> regions) {
  std::vector<mir::Value> captured;
  absl::flat_hash_set<mir::Value> seen;
  const AttributeSet scope = builder()->frontend_attributes();
  const auto visit = [&](mir::Value value) {
    Instruction* outer = importer_.Lookup(value);
    // A constant from further out has not been copied to here yet.
    if (outer != nullptr && outer->parent() != builder()->computation())
      outer = importer_.ConstantBehind(value);
    if (outer == nullptr) return;
    // A size that was captured already may have come into a scope that way.
    const bool is_copyable =
        (outer->literal() != nullptr && outer->literal()->is_splat()) ||
        (sizes().is_symbolic() && !IsPlumbing(outer->opcode()) &&
         sizes().Known({builder(), outer}));
    // Inlining would give a copy the hints that the value lacks.
    const bool may_copy =
        is_copyable && (scope.empty() || scope == outer->attributes());
    if (!may_copy && seen.insert(value).second) captured.push_back(value);
  };
  for (const mir::Block& region : regions) ForEachOperand(region, visit);
  return captured;
}

ShapeList OpImport::OperandShapes() {
  ShapeList shapes;
  for (const mir::Value value : operands_)
    shapes.push_back(ValueOf(value).shape());
  return shapes;
}

// --- Reading.

void OpImport::SetHint(std::string_view key, std::string_view value) {
  if (const std::optional<std::string_view> old = hints().Find(key))
    importer_.annotations().ReportOverridden(op_, key, value, *old);
  annotations_.attributes = hints().With(context(), key, value);
  AnnotateBuilder();
}

XlaOp OpImport::Add(XlaOps operands, Shape shape) {
  absl::InlinedVector<Computation*, 2> computations;
  for (const XlaComputation& callee : callees())
    computations.push_back(callee.computation());
  return Add(operands, shape, fields_, computations);
}

XlaOp OpImport::Add(XlaOps operands, Shape shape, PropertiesBuilder& fields,
                    absl::Span<Computation* const> callees) {
  if (!carried_.empty()) ReadCarriedFields(carried(), opcode_, fields);
  return builder()->EmitWith(
      operands, [&](Emitter& emitter, Instructions instructions) {
        return emitter.Emit(
            {opcode_, shape, instructions, fields.Build(), callees});
      });
}

void OpImport::SetShardingOf(XlaOp value, Sharding sharding) {
  if (sharding.leaves().size() == 1 && value.shape().is_array())
    sharding = sharding.leaves()[0];
  Annotations annotations = value.instruction()->annotations();
  annotations.sharding = SpreadOverLeaves(sharding, value.shape());
  importer_.module().SetAnnotations(value.instruction(), annotations);
}

// Gives the instruction that is the op's value what only that one gets.
XlaOp OpImport::Complete(XlaOp value) {
  if (!IsNew(value)) {
    if (sharding().empty()) return value;
    value = builder()->AddInstruction(Opcode::kCopy, {value});
  }
  if (!sharding().empty()) SetShardingOf(value, sharding());
  if (attributes().empty() && carried_.empty()) return value;
  if (carried_shape_ &&
      !Fits(carried_shape_, value.shape(), Floats::kAnyPrecision))
    Refuse(carried::kShape, " is ", carried_shape_, ", but the op yields ",
           value.shape());
  if (!ok()) return value;
  if (carried_shape_) {
    importer_.module().SetShape(value.instruction(), carried_shape_);
  } else if (const Shape laid_out = ReadShapeText(*this, kXlaShape);
             laid_out && Compatible(laid_out, value.shape())) {
    importer_.module().SetShape(value.instruction(), laid_out);
  }
  if (!carried_.empty())
    ReadCarriedAnnotations(importer_, frame_, carried(), op_.location,
                           value.instruction());
  return value;
}

void OpImport::BindResult(mir::Value result, XlaOp value) {
  importer_.Bind(result, value.instruction());
  const Shape declared = ShapeOf(result);
  if (carried_shape_ || Compatible(declared, value.shape())) return;
  if (!Fits(declared, value.shape()))
    return Refuse("its type says ", declared, ", but it yields ",
                  value.shape());
  // Each of the two may know a size, or a bound, that the other lacks.
  const Shape refined = Refined(declared, value.shape());
  if (IsNew(value) && refined.Validate().ok())
    importer_.module().SetShape(value.instruction(), refined);
}

void OpImport::Define(XlaOp value) {
  if (!ok()) return;
  value = Complete(value);
  if (num_results() == 1 && !value.shape().is_tuple())
    return BindResult(results_[0], value);
  const XlaOpList parts = importer_.Unpack(frame_, {value}, results_);
  for (size_t i = 0; i < parts.size(); ++i) BindResult(results_[i], parts[i]);
}

void OpImport::DefineEach(XlaOps values) {
  if (values.size() == 1) return Define(values[0]);
  if (values.size() != num_results())
    return Refuse("must have ", values.size(), " results");
  const absl::Span<const Sharding> leaves = sharding().leaves();
  for (size_t i = 0; i < values.size() && ok(); ++i) {
    if (!sharding().empty() && IsNew(values[i]))
      SetShardingOf(values[i], i < leaves.size() ? leaves[i] : sharding());
    BindResult(results_[i], values[i]);
  }
}

void OpImport::DefineStarted(XlaOp start) {
  if (!ok()) return;
  if (!sharding().empty() && !sharding().Suits(start.shape())) SetSharding({});
  start = Complete(start);
  for (const mir::Value result : results_)
    importer_.Bind(result, start.instruction());
}

}  // namespace hlopipe::stablehlo_internal
