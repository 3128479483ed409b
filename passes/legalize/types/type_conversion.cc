#include "passes/legalize/types/type_conversion.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "hlo/ir/layout_details.h"
#include "passes/control_flow/loop_config.h"

namespace hlopipe::types_internal {
namespace {

using enum Opcode;

void AppendLeaves(Shape shape, std::vector<Shape>& leaves) {
  if (!shape.is_tuple()) leaves.push_back(shape);
  for (const Shape element : shape.elements()) AppendLeaves(element, leaves);
}

// A formula's numbers are broadcast to the bounds of dynamic dimensions, so a
// result that follows from numbers alone has lost its sizes.
void RestoreSizes(const Site& site, Parts& parts) {
  for (XlaOp& part : parts) {
    for (int64_t d = 0; d < part.rank(); ++d) {
      if (!site.old->shape().is_dynamic_dim(d)) continue;
      for (const Parts& operand : site.operands) {
        if (operand[0].shape().is_dynamic_dim(d) &&
            !part.shape().is_dynamic_dim(d))
          part = SetDimensionSize(part, GetDimensionSize(operand[0], d), d);
      }
    }
  }
}

}  // namespace

XlaOp Site::Copy(XlaOps new_operands, Shape shape) const {
  absl::InlinedVector<Instruction*, 4> instructions;
  for (const XlaOp operand : new_operands)
    instructions.push_back(operand.instruction());
  const InstructionSpec copy = {spec.opcode, shape, instructions,
                                spec.properties, spec.callees};
  // CopyAs would infer a shape that is in the default memory.
  const bool is_placed = shape.is_array() && shape.layout().details != nullptr;
  return formula.ValueOf(is_placed && !rewriter.IsPinned(old)
                             ? rewriter.Emit(copy)
                             : rewriter.CopyAs(old, copy));
}

std::vector<XlaOp> Site::AllParts() const {
  std::vector<XlaOp> all;
  for (const Parts& parts : operands)
    all.insert(all.end(), parts.begin(), parts.end());
  return all;
}

XlaOp Pack(XlaOps parts) {
  return parts.size() == 1 ? parts[0] : Tuple(parts[0].builder(), parts);
}

// --- Shapes. Tuples nest no deeper than hlo/ir/limits.h allows.

void TypeConversion::Replace(ElementType type, ElementType part) {
  part_types_[static_cast<size_t>(type)] = part;
  replaces_any_ = true;
}

Shape TypeConversion::Lowered(Shape shape) {
  if (shape.is_tuple()) return LoweredTupleOf(shape).shape;
  if (!Replaces(shape.type())) return shape;
  const Shape part = shape.WithElementType(PartType(shape.type()));
  const LayoutDetails memory = {.memory_space =
                                    shape.layout_details().memory_space};
  return memory.memory_space == 0
             ? part
             : part.WithLayout({part.minor_to_major(), &memory});
}

const TypeConversion::LoweredTuple& TypeConversion::LoweredTupleOf(
    Shape tuple) {
  if (const auto known = tuples_.find(tuple); known != tuples_.end())
    return known->second;
  std::vector<Shape> elements;
  std::vector<int64_t> starts;
  for (const Shape element : tuple.elements()) {
    starts.push_back(std::ssize(elements));
    elements.insert(elements.end(), CountParts(element), Lowered(element));
  }
  return tuples_[tuple] = {Shape::Tuple(tuple.context(), elements),
                           std::move(starts)};
}

Shape TypeConversion::Packed(Shape shape) {
  return Lowered(
      CountParts(shape) == 1 ? shape : Shape::Tuple(shape.context(), {shape}));
}

std::vector<ShapeIndex> TypeConversion::PathsOfParts(Shape tuple,
                                                     const ShapeIndex& path) {
  std::vector<ShapeIndex> paths(1);
  for (const int64_t index : path) {
    paths[0].push_back(LoweredTupleOf(tuple).starts[index]);
    tuple = tuple.element(index);
  }
  if (CountParts(tuple) == 2) ++paths.emplace_back(ShapeIndex(paths[0])).back();
  return paths;
}

Properties TypeConversion::WithLoweredAliases(const Instruction* old) {
  const OperandAliasing* aliases = old->Get(field::kOutputToOperandAliasing);
  if (aliases == nullptr || part_count_ == 1) return old->properties();
  Context& context = rewriter_.context();
  std::vector<Shape> shapes;
  for (const Instruction* operand : old->operands())
    shapes.push_back(operand->shape());
  const Shape operands = Shape::Tuple(context, shapes);
  const bool gains_tuple = CountParts(old->shape()) == 2;
  const Shape result =
      gains_tuple ? Shape::Tuple(context, {old->shape()}) : old->shape();

  OperandAliasing lowered;
  for (const OperandAlias& alias : aliases->entries) {
    ShapeIndex input = alias.operand_index;
    input.insert(input.begin(), alias.operand);
    const ShapeIndex output = gains_tuple ? ShapeIndex{0} : alias.output_index;
    if (!operands.At(input) || !result.At(output)) continue;
    const std::vector<ShapeIndex> from = PathsOfParts(operands, input);
    const std::vector<ShapeIndex> to = PathsOfParts(result, output);
    // Between a pair and one array an alias cannot hold.
    for (size_t i = 0; i < to.size() && from.size() == to.size(); ++i) {
      lowered.entries.push_back(
          {to[i], from[i][0], {from[i].begin() + 1, from[i].end()}});
    }
  }
  return PropertiesBuilder(context, old->properties())
      .Set(field::kOutputToOperandAliasing,
           context.InternRecord(std::move(lowered)))
      .Build();
}

Sharding TypeConversion::ShardingFor(const Instruction* old, Shape shape) {
  const Sharding sharding = old->sharding();
  if (sharding.Suits(shape)) return sharding;
  std::vector<Shape> leaves;
  AppendLeaves(old->shape(), leaves);
  std::vector<Sharding> of_parts;
  const std::vector<Sharding> of_leaves = sharding.OfLeaves(old->shape());
  for (size_t i = 0; i < leaves.size(); ++i)
    of_parts.insert(of_parts.end(), CountParts(leaves[i]), of_leaves[i]);
  const absl::StatusOr<Sharding> tuple =
      Sharding::Tuple(rewriter_.context(), of_parts);
  // A step on the way to the parts, such as a stack of them, gets none.
  return tuple.ok() && tuple->Suits(shape) ? *tuple : Sharding();
}

// --- Values.

Parts TypeConversion::PartsOf(const Instruction* old, Formula& formula) const {
  Parts parts;
  for (Instruction* part : values_[old->id()].parts) {
    if (part != nullptr) parts.push_back(formula.ValueOf(part));
  }
  return parts;
}

void TypeConversion::SetParts(const Instruction* old, XlaOps parts) {
  for (size_t i = 0; i < parts.size(); ++i)
    values_[old->id()].parts[i] = parts[i].instruction();
}

Parts TypeConversion::Unpack(XlaOp packed, Shape old_shape) {
  if (CountParts(old_shape) == 1) return {packed};
  return {GetTupleElement(packed, 0), GetTupleElement(packed, 1)};
}

Parts TypeConversion::ElementOf(XlaOp tuple, Shape old_shape, int64_t index) {
  const int64_t start = LoweredTupleOf(old_shape).starts[index];
  Parts parts;
  for (int i = 0; i < CountParts(old_shape.element(index)); ++i) {
    parts.push_back(
        tuple.instruction()->is(kTuple)
            ? XlaOp(tuple.builder(), tuple.instruction()->operand(start + i))
            : GetTupleElement(tuple, start + i));
  }
  return parts;
}

Parts TypeConversion::SplitAny(XlaOp whole) {
  if (!Affects(whole.shape())) return {whole};
  if (!whole.shape().is_tuple()) return Split(whole);
  std::vector<XlaOp> elements;
  for (int64_t i = 0; i < std::ssize(whole.shape().elements()); ++i)
    absl::c_copy(SplitAny(GetTupleElement(whole, i)),
                 std::back_inserter(elements));
  return {Tuple(whole.builder(), elements)};
}

XlaOp TypeConversion::JoinAny(XlaOps parts, Shape shape) {
  if (!Affects(shape)) return parts[0];
  if (!shape.is_tuple()) return Join(parts, shape.type());
  std::vector<XlaOp> elements;
  for (int64_t i = 0; i < std::ssize(shape.elements()); ++i)
    elements.push_back(
        JoinAny(ElementOf(parts[0], shape, i), shape.element(i)));
  return Tuple(parts[0].builder(), elements);
}

absl::InlinedVector<Literal, 2> TypeConversion::PartsOfLiteral(
    const Literal& literal) {
  if (literal.is_tuple()) {
    std::vector<Literal> elements;
    for (const Literal& element : literal.elements())
      absl::c_move(PartsOfLiteral(element), std::back_inserter(elements));
    return {Literal::Tuple(std::move(elements))};
  }
  const ElementType type = literal.type();
  if (!Replaces(type)) return {literal};
  const Literal stored = Literal::FromBytes(
      type, {std::ssize(literal.bytes()) / ByteWidth(type)}, literal.bytes());
  absl::InlinedVector<Literal, 2> parts;
  for (int i = 0; i < part_count_; ++i) {
    parts.push_back(Literal::FromBytes(PartType(type), literal.dims(),
                                       PartOf(stored, i).bytes()));
  }
  return parts;
}

// --- The edges of computations.

Shape TypeConversion::ParameterShape(const Instruction* old) {
  switch (ConventionOf(old->parent())) {
    case Convention::kWhole:
      return old->shape();
    case Convention::kPacked:
      return Packed(old->shape());
    default:
      return Lowered(old->shape());
  }
}

std::vector<Conversion::NewParameter> TypeConversion::Parameters(
    const Computation* old) {
  const Convention convention = ConventionOf(old);
  const bool one_for_each_part = convention == Convention::kInARow ||
                                 convention == Convention::kInterleaved;
  const size_t together = convention == Convention::kInterleaved ? 2 : 1;
  const size_t count = old->parameters().size();
  std::vector<NewParameter> parameters;
  parameter_numbers_.resize(count);
  for (size_t first = 0; first < count; first += together) {
    const int parts =
        one_for_each_part ? CountParts(old->parameter(first)->shape()) : 1;
    for (int part = 0; part < parts; ++part) {
      for (size_t i = first; i < first + together; ++i) {
        parameter_numbers_[i][part] = parameters.size();
        parameters.push_back(
            {old->parameter(i), ParameterShape(old->parameter(i))});
      }
    }
  }
  return parameters;
}

Instruction* TypeConversion::Enter(const Instruction* old,
                                   Instruction* parameter, Rewriter& rewriter) {
  Value& value = values_[old->id()];
  value.parts[0] = value.whole = value.stand_in = parameter;
  if (!Affects(old->shape())) return parameter;
  Formula formula(rewriter);
  const XlaOp given = formula.ValueOf(parameter);
  switch (ConventionOf(old->parent())) {
    case Convention::kWhole:
      SetParts(old, SplitAny(given));
      break;
    case Convention::kPacked:
      SetParts(old, Unpack(given, old->shape()));
      break;
    case Convention::kOnePart:
      break;
    case Convention::kInARow:
    case Convention::kInterleaved:
      for (int i = 0; i < CountParts(old->shape()); ++i) {
        value.parts[i] = parameter->parent()->parameter(
            parameter_numbers_[old->Get(field::kParameterNumber)][i]);
      }
  }
  return parameter;
}

Instruction* TypeConversion::Leave(const Instruction* old, Instruction* value,
                                   Rewriter& rewriter) {
  const Convention convention = ConventionOf(old->parent());
  if (convention == Convention::kWhole || convention == Convention::kOnePart ||
      !Affects(old->shape()))
    return value;
  const auto [first, second] = values_[old->id()].parts;
  if (second == nullptr) return first;
  const auto is_element = [](const Instruction* part, int64_t index) {
    return part->is(kGetTupleElement) && part->Get(field::kTupleIndex) == index;
  };
  const bool is_packed = is_element(first, 0) && is_element(second, 1) &&
                         first->operand(0) == second->operand(0) &&
                         first->operand(0)->shape().elements().size() == 2;
  return is_packed && old->sharding().empty() ? first->operand(0)
                                              : rewriter.Tuple({first, second});
}

// --- Instructions.

Instruction* TypeConversion::CopyWhole(Instruction* old, InstructionSpec spec) {
  absl::InlinedVector<Instruction*, 4> operands;
  for (const Instruction* operand : old->operands()) {
    const Value& value = values_[operand->id()];
    operands.push_back(Affects(operand->shape()) ? value.whole
                                                 : value.parts[0]);
  }
  if (spec.callees.empty()) return rewriter_.Copy(old, operands);
  spec.operands = operands;
  Instruction* copy = rewriter_.CopyAs(old, spec);
  // It may be declared in another precision than is inferred.
  return old->shape().is_array() ? rewriter_.Convert(copy, old->type()) : copy;
}

Instruction* TypeConversion::Convert(Instruction* old, InstructionSpec spec,
                                     Rewriter& rewriter) {
  Value& value = values_[old->id()];
  if (!Touches(old))
    return value.parts[0] = value.stand_in = CopyWhole(old, spec);

  const uint32_t first_new_id = rewriter.module().instruction_id_limit();
  Formula formula(rewriter);
  if (value.is_kept && ConventionOf(old->parent()) != Convention::kOnePart) {
    value.whole = value.stand_in = CopyWhole(old, spec);
    SetParts(old, SplitAny(formula.ValueOf(value.whole)));
    return value.stand_in;
  }
  Site site = {old, spec, {}, formula, rewriter};
  for (const Instruction* operand : old->operands())
    site.operands.push_back(PartsOf(operand, formula));
  Parts parts = LowerAny(site);
  if (IsElementwise(old->opcode())) RestoreSizes(site, parts);
  MakeDistinct(site, first_new_id, parts);
  SetParts(old, parts);

  if (value.is_needed_whole && Affects(old->shape())) {
    value.whole = old->is(kTuple) || IsJoin(old)
                      ? CopyWhole(old, spec)
                      : JoinAny(parts, old->shape()).instruction();
    return value.stand_in = value.whole;
  }
  // What must wait for the old instruction can wait for only one new one.
  const bool is_awaited =
      old->has_control_edges() && !old->control_successors().empty();
  return value.stand_in =
             (is_awaited ? Pack(parts) : parts.back()).instruction();
}

// An older value cannot take on the sharding or the order of an instruction,
// such as a convert, that has come to nothing.
void TypeConversion::MakeDistinct(const Site& site, uint32_t first_new_id,
                                  Parts& parts) {
  const Instruction* old = site.old;
  const auto passes_on = [&](const Instruction* operand) {
    return operand->sharding() == old->sharding() &&
           values_[operand->id()].stand_in == parts.back().instruction();
  };
  if (!old->has_control_edges() &&
      (old->sharding().empty() || absl::c_any_of(old->operands(), passes_on)))
    return;
  for (XlaOp& part : parts) {
    if (part.instruction()->id() < first_new_id)
      part = site.formula.AddInstruction(kCopy, {part});
  }
}

Parts TypeConversion::LowerAny(Site& site) {
  const Instruction* old = site.old;
  const Shape shape = old->shape();
  if (old->is(kTuple) || ConventionOf(old->parent()) == Convention::kOnePart)
    return {site.Copy(site.AllParts(), Lowered(shape))};
  if (CallsOnArrays(old->opcode()) || old->is(kOptimizationBarrier))
    return LowerCaller(site);

  const auto copy_with = [&]<typename T>(FieldKey<T> key, T value) {
    site.spec.properties =
        PropertiesBuilder(rewriter_.context(), old->properties())
            .Set(key, value)
            .Build();
    return site.Copy(site.AllParts(), Lowered(shape));
  };
  Parts parts;
  if (old->is(kGetTupleElement)) {
    const int64_t start = LoweredTupleOf(old->operand(0)->shape())
                              .starts[old->Get(field::kTupleIndex)];
    for (int i = 0; i < CountParts(shape); ++i)
      parts.push_back(copy_with(field::kTupleIndex, start + i));
  } else if (old->literal() != nullptr) {
    for (const Literal& part : PartsOfLiteral(*old->literal())) {
      parts.push_back(
          copy_with(field::kLiteral, rewriter_.context().InternLiteral(part)));
    }
  } else if (old->is(kConstant)) {  // The input has elided its elements.
    for (int i = 0; i < CountParts(shape); ++i)
      parts.push_back(site.Copy({}, Lowered(shape)));
  } else {
    parts = Lower(site);
  }
  return parts;
}

Parts TypeConversion::LowerCaller(Site& site) {
  const Instruction* old = site.old;
  site.spec.properties = WithLoweredAliases(old);
  if (old->is(kWhile) && part_count_ > 1 &&
      !IgnoresElements(old->Get(field::kBackendConfig))) {
    site.spec.properties =
        PropertiesBuilder(rewriter_.context(), site.spec.properties)
            .Clear(Field::kBackendConfig)
            .Build();
  }
  std::vector<XlaOp> operands;
  if (WrapsCallee(old->opcode())) {
    operands = site.AllParts();
  } else {
    for (const Parts& parts : site.operands) operands.push_back(Pack(parts));
  }
  return Unpack(site.Copy(operands, Packed(old->shape())), old->shape());
}

}  // namespace hlopipe::types_internal
