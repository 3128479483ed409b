// Shardy's ops become the custom calls of XLA's classic partitioner. None of
// them changes the value of a whole array, not even a collective: it only says
// where the parts are to be. So most of them are a `Sharding`.

#include "hlo/stablehlo/shardy_forms.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/attributes.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "hlo/shardy/names.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_import.h"
#include "hlo/stablehlo/shardy_reader.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

using shardy::AxisSharding;
using shardy::ManualRegion;

ShardyReader& ReaderOf(OpImport& op) {
  return op.importer().annotations().shardy();
}

TypeList OperandTypes(OpImport& op) {
  TypeList types;
  for (const mir::Value value : op.op().operands)
    types.push_back(op.importer().tree().TypeOf(value));
  return types;
}

TypeList ResultTypes(OpImport& op) {
  TypeList types;
  for (uint32_t i = 0; i < op.op().num_results; ++i)
    types.push_back(op.importer().tree().TypeOf(op.op().result(i)));
  return types;
}

// A custom call on `x` with the sharding, whose open dimensions it lists for
// the classic partitioner. A token needs none.
XlaOp Mark(OpImport& op, std::string_view target, XlaOp x, Shape shape,
           const AxisSharding& sharding) {
  if (!op.ok() || !shape.is_array()) return x;
  const Sharding classic = op.Check(shardy::ToClassic(op.context(), sharding));
  DimVector open;
  for (int64_t d = 0; d < std::ssize(sharding.named.dimensions); ++d) {
    if (!sharding.named.dimensions[d].is_closed) open.push_back(d);
  }
  const bool is_free = classic.kind() != Sharding::Kind::kManual &&
                       classic.kind() != Sharding::Kind::kMaximal;
  const XlaOp marked = CustomCall(
      op.builder(), target, {x}, shape,
      is_free && !open.empty()
          ? absl::StrCat("unspecified_dims=[", absl::StrJoin(open, ","), "]")
          : "");
  if (op.ok()) op.SetShardingOf(marked, classic);
  return marked;
}

XlaOp Constrain(OpImport& op, XlaOp x, const AxisSharding& sharding) {
  return Mark(op, shardy::kConstraintTarget, x, x.shape(),
              op.Check(ReaderOf(op).region().Holding(sharding)));
}

// Each of `values` under its sharding in the attribute `name`, if there is one.
XlaOpList ConstrainEach(OpImport& op, XlaOpList values, std::string_view name,
                        TypeSpan types) {
  const Attr attribute = op.Find(name);
  if (attribute == nullptr) return values;
  const auto shardings = ReaderOf(op).Read(op, attribute, types);
  for (size_t i = 0; i < shardings.size() && i < values.size(); ++i)
    values[i] = Constrain(op, values[i], shardings[i]);
  return values;
}

// --- Ops on one value.

void DefineConstrained(OpImport& op, std::string_view name) {
  if (op.num_operands() != 1) return op.Refuse("must have one operand");
  op.Define(ConstrainEach(op, op.Operands(), name, OperandTypes(op))[0]);
}

void ReadEdge(OpImport& op) { DefineConstrained(op, "sharding"); }

void ReadConstraint(OpImport& op) {
  op.Get("sharding", AttrKind::kDialect);
  DefineConstrained(op, "sharding");
}

void SetDirection(OpImport& op, int64_t direction) {
  op.SetHint(shardy::kDirectionHint, absl::StrCat(direction, " : i32"));
}

// Unlike a constraint, it says nothing about its operand.
void ReadReshard(OpImport& op) {
  SetDirection(op, 0);
  ReadConstraint(op);
}

void ReadCollective(OpImport& op) {
  SetDirection(op, 0);
  op.Get("out_sharding", AttrKind::kDialect);
  DefineConstrained(op, "out_sharding");
}

void ReadBarrier(OpImport& op) {
  const int64_t direction = op.Int("allowed_direction");
  if (direction < 0 || direction > 2)
    return op.Refuse("the direction must be NONE, FORWARD or BACKWARD");
  SetDirection(op, direction);
  op.Define(OptimizationBarrier(op.Operand(0)));
}

void ReadGroup(OpImport& op) {
  const Sharding group =
      op.Check(shardy::InGroup(op.context(), op.Int("group_id")));
  XlaOp x = op.Operand(0);
  // XLA aborts on a parameter in a group, unless its sharding is left open.
  if (x.instruction()->is(Opcode::kParameter)) x = OptimizationBarrier(x);
  const XlaOp member = CustomCall(op.builder(), shardy::kConstraintTarget, {x},
                                  x.shape(), "", /*has_side_effect=*/true);
  if (op.ok()) op.SetShardingOf(member, group);
  op.DefineEach({});
}

void ReadConstant(OpImport& op) {
  op.ReadAs(*FormToRead("stablehlo.constant"), op.attributes());
}

void RefuseMesh(OpImport& op) { op.Refuse("cannot be inside a function"); }

// --- Ops with a body.

// In a symbolic program the sizes are passed as operands, and the body must
// know them.
void PlanBody(OpImport& op, const ShapeList& given, ManualRegion manual) {
  KnownArguments known;
  if (op.sizes().is_symbolic()) {
    for (const XlaOp operand : op.Operands()) {
      const bool is_size = operand.shape().is_array() && operand.rank() == 0 &&
                           IsInteger(operand.type());
      const std::optional<Literal> value =
          is_size ? op.sizes().Known(operand) : std::nullopt;
      known.push_back(value ? op.context().InternLiteral(*value) : nullptr);
    }
  }
  Body& body = op.PlanRegion(0);
  body.name = op.String("name", "");
  body.given = given;
  body.known = known;
  body.manual = manual;
}

bool IsPassed(OpImport& op, size_t operand) {
  return !op.bodies()[0].IsKnown(operand);
}

// One for each result of the op.
XlaOpList CallBody(OpImport& op, XlaOps values) {
  XlaOpList operands;
  for (size_t i = 0; i < values.size(); ++i) {
    if (IsPassed(op, i)) operands.push_back(values[i]);
  }
  const XlaOp call = Call(op.builder(), op.callees()[0], operands);
  if (!op.ok()) return {};
  if (op.num_results() == 1) return {call};
  if (!call.shape().is_tuple() ||
      call.shape().elements().size() != op.num_results()) {
    op.Refuse("has ", op.num_results(), " results, but its body returns ",
              call.shape());
    return {};
  }
  XlaOpList results;
  for (size_t i = 0; i < op.num_results(); ++i)
    results.push_back(op.plumbing().Element(call, static_cast<int64_t>(i)));
  return results;
}

void PlanNamed(OpImport& op) {
  PlanBody(op, op.OperandShapes(), ReaderOf(op).region());
}

void ReadNamed(OpImport& op) {
  const XlaOpList results = CallBody(
      op, ConstrainEach(op, op.Operands(), "in_shardings", OperandTypes(op)));
  if (op.ok())
    op.DefineEach(ConstrainEach(op, results, "out_shardings", ResultTypes(op)));
}

// What an `sdy.manual_computation` says. Use it only if the op is `ok()`.
class ManualComputation {
 public:
  explicit ManualComputation(OpImport& op) : op_(op) {
    const ShardyReader& reader = ReaderOf(op);
    in_ = reader.Read(op, op.Get("in_shardings", AttrKind::kDialect),
                      OperandTypes(op));
    out_ = reader.Read(op, op.Get("out_shardings", AttrKind::kDialect),
                       ResultTypes(op));
    std::vector<AxisSharding> all = in_;
    absl::c_copy(out_, std::back_inserter(all));
    const auto axes = op.Check(shardy::ReadManualAxes(op.Find("manual_axes")));
    if (op.ok())
      inner_ = op.Check(reader.region().Enter(op.context(), all, axes));
  }

  ManualRegion inner() const { return inner_; }

  // What one device has of operand `i`.
  Shape LocalShape(size_t i, Shape whole) const {
    const DimVector cuts = CutsOf(in_[i], whole);
    if (cuts.empty()) return whole;
    DimVector dims(whole.dims().begin(), whole.dims().end());
    for (size_t d = 0; d < dims.size(); ++d) {
      if (dims[d] == kUnboundedSize) continue;
      if (dims[d] % cuts[d] != 0)
        op_.Refuse("dimension ", d, " of operand ", i, ", ", whole,
                   ", cannot be cut into ", cuts[d], " equal parts");
      dims[d] /= cuts[d];
    }
    return whole.WithDims(dims);
  }

  XlaOp Enter(size_t i, XlaOp x) const {
    const Shape local = LocalShape(i, x.shape());
    const std::optional<AxisSharding> stacked = Stacked(in_[i], local);
    // A maximum is also that of its copies.
    if (!stacked || in_[i].named.reduction != Reduction::kSum)
      return ToLocal(x, local, in_[i]);
    const int64_t count =
        stacked->named.mesh.SizeOf(stacked->named.dimensions[0].axes);
    x = Reshape(Constrain(op_, x, in_[i]), JoinDims({{1}, x.dims()}));
    x = PadInDim(x, Zero(op_.builder(), local.type()), 0, 0, count - 1);
    x = ToLocal(x, local.WithDims(JoinDims({{1}, local.dims()})), *stacked);
    return Reshape(x, local.dims());
  }

  XlaOp Leave(size_t i, XlaOp x) const {
    const std::optional<AxisSharding> stacked = Stacked(out_[i], x.shape());
    if (!stacked) return ToWhole(i, x, out_[i]);
    XlaBuilder* builder = op_.builder();
    const ElementType type = x.type();
    const Reduction reduction = out_[i].named.reduction;
    const auto [opcode, start] =
        reduction == Reduction::kSum
            ? std::pair(Opcode::kAdd, Zero(builder, type))
        : reduction == Reduction::kMax
            ? std::pair(Opcode::kMaximum, MinValue(builder, type))
            : std::pair(Opcode::kMinimum, MaxValue(builder, type));
    x = ToWhole(i, Reshape(x, JoinDims({{1}, x.dims()})), *stacked);
    x = Reduce(x, start, builder->ScalarComputation(opcode, type), {0});
    return Constrain(op_, x, out_[i]);
  }

 private:
  using Reduction = NamedSharding::Reduction;

  // If a value is unreduced along manual axes, the devices have its terms in
  // here, and all of it outside; see shardy::Unreduced. The terms then cross
  // the boundary as one array, with a further first dimension and this
  // sharding.
  std::optional<AxisSharding> Stacked(AxisSharding sharding,
                                      Shape shape) const {
    NamedSharding& named = sharding.named;
    NamedSharding::Dimension terms;
    std::erase_if(named.unreduced_axes, [&](const MeshAxisRef& axis) {
      const bool is_cut =
          inner_.IsManual(axis) && !ReaderOf(op_).region().IsManual(axis);
      if (is_cut) terms.axes.push_back(axis);
      return is_cut;
    });
    if (terms.axes.empty() || !shape.is_array() || !op_.ok())
      return std::nullopt;
    if (named.unreduced_axes.empty()) named.reduction = Reduction::kSum;
    named.dimensions.insert(named.dimensions.begin(), terms);
    sharding.priorities.emplace(sharding.priorities.begin());
    return sharding;
  }

  XlaOp ToLocal(XlaOp x, Shape local, const AxisSharding& outside) const {
    x = Constrain(op_, x, outside);
    if (!AddsAxes()) return x;
    return Mark(op_, shardy::kToShardTarget, x, local,
                op_.Check(inner_.LocalSharding(outside)));
  }

  XlaOp ToWhole(size_t i, XlaOp x, const AxisSharding& outside) const {
    const Shape whole = WholeShape(i, x.shape(), outside);
    x = Mark(op_, shardy::kConstraintTarget, x, x.shape(),
             op_.Check(inner_.LocalSharding(outside)));
    if (!AddsAxes()) return x;
    return Mark(op_, shardy::kToFullTarget, x, whole,
                op_.Check(ReaderOf(op_).region().Holding(outside)));
  }

  bool AddsAxes() const { return inner_ != ReaderOf(op_).region(); }

  // None if nothing is to be cut.
  DimVector CutsOf(const AxisSharding& sharding, Shape shape) const {
    const DimVector cuts = op_.Check(inner_.Cuts(sharding));
    return shape.is_array() && std::ssize(cuts) == shape.rank() ? cuts
                                                                : DimVector();
  }

  Shape WholeShape(size_t i, Shape local, const AxisSharding& outside) const {
    const DimVector cuts = CutsOf(outside, local);
    if (cuts.empty()) return local;
    DimVector dims(local.dims().begin(), local.dims().end());
    for (size_t d = 0; d < dims.size(); ++d) {
      if (dims[d] != kUnboundedSize &&
          __builtin_mul_overflow(dims[d], cuts[d], &dims[d])) {
        op_.Refuse("result ", i, " is too large");
        return local;
      }
    }
    return local.WithDims(dims);
  }

  OpImport& op_;
  std::vector<AxisSharding> in_, out_;
  ManualRegion inner_;
};

void PlanManual(OpImport& op) {
  const ManualComputation manual(op);
  ShapeList given = op.OperandShapes();
  for (size_t i = 0; i < given.size() && op.ok(); ++i)
    given[i] = manual.LocalShape(i, given[i]);
  PlanBody(op, given, manual.inner());
}

void ReadManual(OpImport& op) {
  const ManualComputation manual(op);
  XlaOpList values = op.Operands();
  for (size_t i = 0; i < values.size() && op.ok(); ++i) {
    if (IsPassed(op, i)) values[i] = manual.Enter(i, values[i]);
  }
  values = CallBody(op, values);
  for (size_t i = 0; i < values.size() && op.ok(); ++i)
    values[i] = manual.Leave(i, values[i]);
  if (op.ok()) op.DefineEach(values);
}

constexpr Form kForms[] = {
    SpelledOut("sdy.all_gather", ReadCollective),
    SpelledOut("sdy.all_reduce", ReadCollective),
    SpelledOut("sdy.all_slice", ReadCollective),
    SpelledOut("sdy.all_to_all", ReadCollective),
    SpelledOut("sdy.collective_permute", ReadCollective),
    SpelledOut("sdy.constant", ReadConstant),
    SpelledOut("sdy.data_flow_edge", ReadEdge),
    SpelledOut("sdy.func_data_flow_edge", ReadEdge),
    SpelledOut("sdy.manual_computation", ReadManual, PlanManual),
    SpelledOut("sdy.mesh", RefuseMesh),
    SpelledOut("sdy.named_computation", ReadNamed, PlanNamed),
    SpelledOut("sdy.propagation_barrier", ReadBarrier),
    SpelledOut("sdy.reduce_scatter", ReadCollective),
    SpelledOut("sdy.replicated_to_unreduced", ReadCollective),
    SpelledOut("sdy.reshard", ReadReshard),
    SpelledOut("sdy.sharded_to_unreduced", ReadCollective),
    SpelledOut("sdy.sharding_constraint", ReadConstraint),
    SpelledOut("sdy.sharding_group", ReadGroup),
};

DimVector RanksOf(TypeSpan types) {
  DimVector ranks;
  for (const mir::Type* type : types) ranks.push_back(std::ssize(type->dims));
  return ranks;
}

}  // namespace

absl::Span<const Form> ShardyForms() { return kForms; }

void ReadShardyAttributes(OpImport& op) {
  if (const Attr sharding = op.Find(kShardySharding))
    ReaderOf(op).CheckResults(op, sharding, ResultTypes(op));
  // That of any other op follows from the op.
  const Attr rule = op.Find("sdy.sharding_rule");
  if (rule == nullptr || !op.op().name->text.ends_with(".custom_call")) return;
  const absl::Status status = shardy::CheckRule(rule, RanksOf(OperandTypes(op)),
                                                RanksOf(ResultTypes(op)));
  if (!status.ok()) return op.Fail(WithContext(status, "sdy.sharding_rule"));
  op.SetHint(shardy::kRuleHint, op.Check(op.importer().Printed(rule)));
}

}  // namespace hlopipe::stablehlo_internal
