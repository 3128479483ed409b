#include "hlo/stablehlo/signature.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/attribute_writer.h"
#include "hlo/stablehlo/carried.h"
#include "hlo/stablehlo/locations.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

// In a signature: what is said of each parameter that has no leaves, and so no
// arguments.
constexpr std::string_view kLeafless = "leafless";
constexpr std::string_view kReplication = "mhlo.parameter_replication";

// --- Importing.

// An attribute of a function, or what the op of a region holds in its place.
Attr AttributeOf(const Frame& frame, std::string_view of_function,
                 std::string_view of_region, AttrKind kind) {
  const Body& body = frame.body;
  const AttributeReader owner(body.owner->attributes, frame.builder);
  if (body.is_function()) return owner.Find(of_function, kind);
  if (!HasCarried(owner.attributes())) return nullptr;
  return owner.Find(carried::OfRegion(body.region, of_region), kind);
}

// It has nothing where the types say all.
AttributeReader CarriedSignature(const Frame& frame) {
  const Attr signature = AttributeOf(frame, carried::kSignature, "signature",
                                     AttrKind::kDictionary);
  return {signature != nullptr ? signature->fields : mir::NamedAttributes(),
          frame.builder};
}

AttributeReader Entry(const Frame& frame, Attr list, size_t index) {
  if (list == nullptr || index >= list->items.size())
    return {{}, frame.builder};
  return {list->items[index]->fields, frame.builder};
}

// One for a tuple, of those for `parts`. Nothing if none of them has one.
Sharding JoinShardings(const AttributeReader& errors, XlaOps parts,
                       absl::Span<const Sharding> shardings) {
  if (std::ranges::all_of(shardings, &Sharding::empty)) return {};
  const Sharding unknown = errors.Check(
      Sharding::OfKind(errors.context(), Sharding::Kind::kUnknown));
  std::vector<Sharding> leaves;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Shape shape = parts[i].shape();
    const Sharding own = shardings[i].empty() ? unknown : shardings[i];
    if (own.is_tuple() && !own.Suits(shape)) {
      errors.Refuse("the sharding ", own, " does not suit ", shape);
      return {};
    }
    absl::c_copy(own.OfLeaves(shape), std::back_inserter(leaves));
  }
  return errors.Check(Sharding::Tuple(errors.context(), leaves));
}

mir::Location ArgumentLocation(const mir::Block& block, size_t index) {
  if (index < block.argument_locations.size())
    return block.argument_locations[index];
  const bool is_listed = block.first != nullptr &&
                         block.first->Find(carried::kArguments) != nullptr;
  return is_listed ? block.first->location : nullptr;
}

void ReadCarried(Importer& importer, Frame& frame, const AttributeReader& said,
                 mir::Location location, Instruction* parameter) {
  if (!HasCarried(said.attributes())) return;
  PropertiesBuilder fields(said.context(), parameter->properties());
  ReadCarriedFields(said, Opcode::kParameter, fields);
  importer.module().SetProperties(parameter, fields.Build());
  ReadCarriedAnnotations(importer, frame, said, location, parameter);
}

// `parts` are the arguments from `first` on, which were unpacked from it.
void AnnotateParameter(Importer& importer, Frame& frame, XlaOp parameter,
                       XlaOps parts, size_t first) {
  const Attr list =
      AttributeOf(frame, "arg_attrs", "arg_attrs", AttrKind::kArray);
  const mir::Location location = ArgumentLocation(frame.body.block(), first);
  const AttributeReader own = Entry(frame, list, first);
  Module& module = importer.module();
  Instruction* instruction = parameter.instruction();
  Annotations annotations = importer.annotations().Read(own, location);
  if (const std::string_view name = annotations.metadata.fields().op_name;
      frame.body.is_function() && !name.empty())
    module.SetName(instruction, module.FreshName(name));
  if (list == nullptr) return module.SetAnnotations(instruction, annotations);

  std::vector<Sharding> shardings;
  BoolList replicated;
  for (size_t i = first; i < first + parts.size(); ++i) {
    const AttributeReader part = Entry(frame, list, i);
    shardings.push_back(importer.annotations().Read(part, nullptr).sharding);
    for (const int64_t flag : part.IntsOrNone(kReplication))
      replicated.values.push_back(flag != 0);
  }
  if (replicated.values.empty() &&
      own.Flag("mhlo.is_same_data_across_replicas"))
    replicated.values.assign(parameter.shape().leaf_count(), true);
  annotations.sharding =
      parts[0].IsIdenticalTo(parameter)
          ? SpreadOverLeaves(annotations.sharding, parameter.shape())
          : JoinShardings(own, parts, shardings);
  module.SetAnnotations(instruction, annotations);

  module.SetProperties(
      instruction,
      PropertiesBuilder(module.context(), instruction->properties())
          .Set(field::kParameterReplication,
               module.context().InternRecord(replicated))
          .Build());
  ReadCarried(importer, frame, own, location, instruction);
}

// A constant, with what is said of the argument.
Instruction* KnownArgument(Importer& importer, Frame& frame, size_t index) {
  const AttributeReader said = Entry(
      frame, AttributeOf(frame, "arg_attrs", "arg_attrs", AttrKind::kArray),
      index);
  Instruction* constant =
      importer.AddConstant(frame, *frame.body.known[index]).instruction();
  const Annotations annotations = importer.annotations().Read(said, nullptr);
  if (said.ok()) importer.module().SetAnnotations(constant, annotations);
  return constant;
}

const Instruction* UnpackedFrom(const Instruction* part) {
  while (part->is(Opcode::kGetTupleElement)) part = part->operand(0);
  return part;
}

void CheckFunctionType(Importer& importer, Frame& frame) {
  const AttributeReader function(frame.body.owner->attributes, frame.builder);
  const mir::Type* type = function.Get("function_type", AttrKind::kType)->type;
  if (!function.ok()) return;
  const TypeSpan declared = type->parts.subspan(type->num_inputs);
  const ValueSpan returned = frame.op->operands;
  if (declared.size() != returned.size())
    return function.Refuse("returns ", returned.size(),
                           " values, but its function has ", declared.size(),
                           " results");
  for (size_t i = 0; i < declared.size(); ++i) {
    if (declared[i] == importer.tree().TypeOf(returned[i])) continue;
    const Shape wanted = function.Check(importer.types().Of(declared[i]));
    const Shape given = importer.ShapeOf(frame, returned[i]);
    if (wanted && !Fits(wanted, given))
      return function.Refuse("operand ", i, " is ", given,
                             ", but its function has the result ", wanted);
  }
}

// `root`, or an instruction with its value, that has the results' shardings.
XlaOp WithResultShardings(Importer& importer, Frame& frame, XlaOps results,
                          XlaOp root) {
  const AttributeReader function(frame.body.owner->attributes, frame.builder);
  const Attr list = function.Find("res_attrs", AttrKind::kArray);
  if (list == nullptr || !function.ok()) return root;
  std::vector<Sharding> shardings;
  for (size_t i = 0; i < results.size(); ++i) {
    const AttributeReader result = Entry(frame, list, i);
    shardings.push_back(importer.annotations().Read(result, nullptr).sharding);
    importer.annotations().ReportEliminated(result.attributes(),
                                            *frame.body.owner);
  }
  const Shape shape = root.shape();
  const Sharding wanted = shape.is_tuple()
                              ? JoinShardings(function, results, shardings)
                              : shardings[0];
  const Sharding own = root.instruction()->sharding();
  if (wanted.empty() || own == wanted ||
      (!own.empty() && !own.is_tuple() && shape.is_tuple() &&
       absl::c_equal(own.OfLeaves(shape), wanted.leaves())))
    return root;

  // The value may have other users, so the sharding goes on plumbing.
  Plumbing& plumbing = importer.plumbing();
  XlaBuilder* builder = frame.builder;
  if (!shape.is_tuple()) {
    root = plumbing.Element(builder->AddInstruction(Opcode::kTuple, {root}), 0);
  } else if (!root.instruction()->is(Opcode::kTuple) ||
             !plumbing.IsImplied(root.instruction()) ||
             root.instruction()->num_uses() > 0) {
    XlaOpList elements;
    for (int64_t i = 0; i < std::ssize(shape.elements()); ++i)
      elements.push_back(plumbing.Element(root, i));
    root = builder->AddInstruction(Opcode::kTuple, elements);
  }
  if (!function.ok()) return root;
  importer.module().SetShape(root.instruction(), shape);
  importer.module().SetAnnotations(
      root.instruction(), {builder->annotations().metadata, {}, wanted});
  return root;
}

// --- Exporting.

// That of each argument or result that is made of the instruction.
std::vector<Sharding> ShardingsOf(const Instruction* hlo, Tuples tuples) {
  const Sharding sharding = hlo->sharding();
  if (tuples == Tuples::kWhole) return {sharding};
  // That of a token may be the sharding of the data that was sent.
  if (sharding.empty() || !sharding.Suits(hlo->shape()))
    return std::vector<Sharding>(hlo->shape().leaf_count());
  return sharding.OfLeaves(hlo->shape());
}

AttributeList WithSharding(AttributeWriter& make, Sharding sharding) {
  AttributeList list;
  if (!sharding.empty()) list.Set(kSharding, make.String(sharding.ToString()));
  return list;
}

void AppendArguments(Exporter& exporter, const Instruction* parameter,
                     Tuples tuples, std::vector<Attr>& out) {
  AttributeWriter& make = exporter.attributes();
  const std::vector<Sharding> shardings = ShardingsOf(parameter, tuples);
  const std::vector<bool>& replicated =
      OrDefault(parameter->Get(field::kParameterReplication)).values;
  const bool says_replication = replicated.size() == shardings.size();
  for (size_t i = 0; i < shardings.size(); ++i) {
    AttributeList list = WithSharding(make, shardings[i]);
    if (!parameter->attributes().empty())
      list.Set(kHints, make.Hints(parameter->attributes()));
    if (says_replication)
      list.Set(kReplication, make.Array({make.Bool(replicated[i])}));
    if (i == 0) {
      const Field unsaid = Field::kParameterReplication;
      exporter.Carry(
          parameter,
          {&unsaid, says_replication || replicated.empty() ? 0U : 1U}, list);
      const Sharding whole = parameter->sharding();
      if (parameter->shape().is_tuple() && !whole.empty() && !whole.is_tuple())
        list.Set(carried::kSharding, make.String(whole.ToString()));
    }
    out.push_back(make.Dictionary(list.span()));
  }
}

// Null if none of them says anything.
Attr ArrayUnlessEmpty(AttributeWriter& make,
                      absl::Span<const Attr> dictionaries) {
  const auto is_empty = [](Attr entry) { return entry->fields.empty(); };
  return absl::c_all_of(dictionaries, is_empty) ? nullptr
                                                : make.Array(dictionaries);
}

Attr Arguments(Exporter& exporter, const Computation* computation,
               Tuples tuples) {
  std::vector<Attr> arguments;
  for (const Instruction* parameter : computation->parameters())
    AppendArguments(exporter, parameter, tuples, arguments);
  return ArrayUnlessEmpty(exporter.attributes(), arguments);
}

// What the importer makes of the leaves of `shape` if it packs them as one.
Shape Repacked(Shape shape) {
  return OneOrTuple(shape.context(), LeafShapes(shape.WithDefaultLayout()));
}

// Null if the importer finds these shapes by itself.
Attr Signature(Exporter& exporter, const Computation* computation,
               Tuples tuples, bool as_one, bool is_adapted) {
  AttributeWriter& make = exporter.attributes();
  std::vector<Attr> leafless;
  ShapeList parameters;
  bool is_implied = !is_adapted;
  for (const Instruction* parameter : computation->parameters()) {
    const Shape shape = parameters.emplace_back(parameter->shape());
    if (tuples == Tuples::kFlat && shape.leaf_count() == 0)
      AppendArguments(exporter, parameter, Tuples::kWhole, leafless);
    is_implied &= as_one ? shape == Repacked(shape)
                         : shape.has_default_layout() &&
                               (tuples == Tuples::kWhole || !shape.is_tuple());
  }
  const Shape result = computation->root()->shape().WithDefaultLayout();
  AttributeList fields;
  fields.Set(kLeafless, ArrayUnlessEmpty(make, leafless));
  if (!is_implied)
    fields.Set("parameters",
               make.ShapeText(Shape::Tuple(result.context(), parameters)));
  if (tuples == Tuples::kFlat && result != Repacked(result))
    fields.Set("result", make.ShapeText(result));
  return fields.empty() ? nullptr : make.Dictionary(fields.span());
}

}  // namespace

ShapeList ArgumentShapes(Importer& importer, Frame& frame, const Body& body) {
  ShapeList shapes;
  for (size_t i = 0; i < body.block().num_arguments; ++i) {
    const Shape declared = importer.ShapeOf(frame, body.block().argument(i));
    shapes.push_back(i < body.given.size() ? Refined(declared, body.given[i])
                                           : declared);
  }
  return shapes;
}

std::string DescribeUnsizedArguments(Importer& importer, Frame& entry) {
  constexpr size_t kMaxListed = 8;
  std::vector<std::string> listed;
  const ShapeList shapes = ArgumentShapes(importer, entry, entry.body);
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (!IsUnbounded(shapes[i])) continue;
    const std::string_view name =
        NameIn(ArgumentLocation(entry.body.block(), i));
    listed.push_back(absl::StrCat(
        i, " (", name.empty() ? "" : absl::StrCat("'", name, "', "), shapes[i],
        ")"));
  }
  if (listed.size() > kMaxListed) {
    listed[kMaxListed - 1] =
        absl::StrCat("and ", listed.size() - kMaxListed + 1, " more");
    listed.resize(kMaxListed);
  }
  if (listed.empty()) return "";
  return absl::StrCat(listed.size() == 1 ? "argument " : "arguments ",
                      absl::StrJoin(listed, ", "));
}

void ReadParameters(Importer& importer, Frame& frame, const Frame* caller) {
  const Body& body = frame.body;
  XlaBuilder* builder = frame.builder;
  builder->SetAnnotations({});
  if (const Attr thread =
          AttributeOf(frame, kExecutionThread, "thread", AttrKind::kString)) {
    importer.module().SetExecutionThread(builder->computation(), thread->text);
  } else if (!body.is_function()) {
    importer.module().SetExecutionThread(
        builder->computation(),
        caller->builder->computation()->execution_thread());
  }

  ShapeList shapes;
  std::vector<mir::Value> values;
  const ShapeList arguments = ArgumentShapes(importer, frame, body);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const mir::Value value = body.block().argument(i);
    if (body.IsKnown(i)) {
      importer.Shadow(frame, value, KnownArgument(importer, frame, i));
    } else {
      values.push_back(value);
      shapes.push_back(arguments[i]);
    }
  }
  if (!body.is_function()) {
    for (const mir::Value value : body.captured) {
      values.push_back(value);
      shapes.push_back(importer.Lookup(value)->shape().WithDefaultLayout());
    }
    if (body.has_one_parameter)
      shapes = {OneOrTuple(builder->context(), shapes)};
  }
  const AttributeReader signature = CarriedSignature(frame);
  if (const Shape carried = ReadShapeText(signature, "parameters"))
    shapes.assign(carried.elements().begin(), carried.elements().end());

  XlaOpList parameters;
  for (const Shape shape : shapes) {
    const XlaOp parameter =
        builder->AddParameter(std::ssize(parameters), shape, {});
    parameters.push_back(parameter);
    if (!builder->first_error().ok()) return;
    importer.module().SetShape(parameter.instruction(), shape);
  }
  std::vector<Instruction*> listed;
  for (const XlaOp parameter : parameters)
    listed.push_back(parameter.instruction());
  importer.module().SetParameters(builder->computation(), listed);
  const XlaOpList parts = importer.Unpack(frame, parameters, values);
  if (!builder->first_error().ok()) return;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_captured =
        !body.is_function() && i + body.captured.size() >= values.size();
    if (is_captured && importer.sizes().is_symbolic())
      importer.sizes().NoteResult(parts[i],
                                  {builder, importer.Lookup(values[i])});
    importer.Shadow(frame, values[i], parts[i].instruction());
  }
  size_t first = 0, leafless = 0;
  for (const XlaOp parameter : parameters) {
    size_t end = first;
    while (end < parts.size() &&
           UnpackedFrom(parts[end].instruction()) == parameter.instruction())
      ++end;
    if (end > first) {
      AnnotateParameter(
          importer, frame, parameter, XlaOps(parts).subspan(first, end - first),
          body.is_function() ? values[first] - body.block().first_argument
                             : first);
    } else {
      const AttributeReader said =
          Entry(frame, signature.Find(kLeafless), leafless++);
      importer.module().SetAnnotations(
          parameter.instruction(), importer.annotations().Read(said, nullptr));
      ReadCarried(importer, frame, said, nullptr, parameter.instruction());
    }
    first = end;
  }
}

XlaOp ReadRoot(Importer& importer, Frame& frame) {
  const mir::Op& terminator = *frame.op;
  const Body& body = frame.body;
  XlaBuilder* builder = frame.builder;
  builder->SetAnnotations(
      {importer.annotations().locations().Of(terminator.location)});
  importer.annotations().ReportEliminated(terminator.attributes, terminator);
  XlaOpList results;
  for (const mir::Value value : terminator.operands)
    results.push_back(importer.ValueIn(frame, value));
  if (body.returns_captured && !body.is_function()) {
    for (const mir::Value value : body.captured)
      results.push_back(importer.ValueIn(frame, value));
  }
  const Shape carried = ReadShapeText(CarriedSignature(frame), "result");
  const XlaOp root =
      carried ? importer.plumbing().Pack(builder, results, {carried})[0]
              : importer.plumbing().OneOrTuple(builder, results);
  if (!body.is_function()) return root;
  CheckFunctionType(importer, frame);
  return WithResultShardings(importer, frame, results, root);
}

void DescribeFunction(Exporter& exporter, const Computation* computation,
                      Tuples tuples, mir::Op* function) {
  AttributeWriter& make = exporter.attributes();
  make.Set(function, "arg_attrs", Arguments(exporter, computation, tuples));
  // The hints of a root are on its op.
  std::vector<Attr> results;
  for (const Sharding sharding : ShardingsOf(computation->root(), tuples))
    results.push_back(make.Dictionary(WithSharding(make, sharding).span()));
  make.Set(function, "res_attrs", ArrayUnlessEmpty(make, results));
  make.Set(function, carried::kSignature,
           Signature(exporter, computation, tuples, /*as_one=*/false,
                     /*is_adapted=*/false));
}

void DescribeRegion(Exporter& exporter, const Instruction* caller,
                    const Computation* computation, bool is_adapted,
                    mir::Op* op, size_t index) {
  AttributeWriter& make = exporter.attributes();
  const auto set = [&](std::string_view what, Attr value) {
    if (value != nullptr) make.Set(op, carried::OfRegion(index, what), value);
  };
  const bool as_one =
      caller->is(Opcode::kWhile) || caller->is(Opcode::kConditional);
  set("arg_attrs", Arguments(exporter, computation, Tuples::kFlat));
  set("signature",
      Signature(exporter, computation, Tuples::kFlat, as_one, is_adapted));
  if (computation->execution_thread() != caller->parent()->execution_thread())
    set("thread", exporter.Thread(computation));
}

}  // namespace hlopipe::stablehlo_internal
