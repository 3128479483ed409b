#include "hlo/stablehlo/exporter.h"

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
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/module.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/module_attributes.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/precision.h"
#include "hlo/stablehlo/shardy_writer.h"
#include "hlo/stablehlo/signature.h"
#include "hlo/stablehlo/type_rules.h"
#include "hlo/text/value_text.h"

namespace hlopipe::stablehlo_internal {
namespace {

// MLIR recurses on regions, and so does this file. Deeper ones become calls.
constexpr int kMaxRegionDepth = 32;
// A larger computation is not copied into the regions of several callers.
constexpr size_t kMaxCopiedSize = 64;

// No op has an attribute for these.
constexpr Field kAlwaysCarried[] = {
    Field::kConstrainLayout,   Field::kConvolutionKind, Field::kOriginalValue,
    Field::kInferredDimension, Field::kStatistics,      Field::kTopKIsStable};

// Names the instruction, unless the error is about one that it calls.
absl::Status Blame(const absl::Status& status, const Instruction* instruction) {
  if (status.ok() || GetErrorSite(status).instruction_id) return status;
  const OpMetadata origin = instruction->metadata().fields();
  std::string place = absl::StrCat(instruction->is(Opcode::kUnknown)
                                       ? instruction->Get(field::kUnknownOpcode)
                                       : Name(instruction->opcode()),
                                   " '", instruction->name(), "' in ",
                                   instruction->parent()->name());
  if (!origin.op_name.empty())
    absl::StrAppend(&place, " (from ", origin.op_name, ")");
  return AtInstruction(WithContext(status, place), instruction);
}

Values Consecutive(mir::Value first, uint32_t count) {
  Values values(count);
  absl::c_iota(values, first);
  return values;
}

// Whether a branch gets back its parameter from what it captures.
bool IsCapturedAsItIs(const Instruction* operand,
                      const Instruction* parameter) {
  return parameter->shape().is_array() &&
         !operand->is(Opcode::kGetTupleElement) &&
         !operand->is(Opcode::kConstant) &&
         (parameter->num_uses() > 0 || parameter->is_root());
}

}  // namespace

Values ResultsOf(const mir::Op* op) {
  return Consecutive(op->first_result, op->num_results);
}

Values ArgumentsOf(const mir::Block& block) {
  return Consecutive(block.first_argument, block.num_arguments);
}

Exporter::Exporter(const Module& module, const StableHloOptions& options,
                   mir::Tree& tree)
    : module_(module),
      options_(options),
      tree_(tree),
      types_(tree),
      attributes_(tree),
      locations_(tree, module.config().stack_frames),
      results_(module.instruction_id_limit()) {}

absl::Status Exporter::Run() {
  HLOPIPE_RETURN_IF_ERROR(CheckTypes());
  tree_.set_module(tree_.NewOp(tree_.Name("builtin.module"), {}, {}));
  tree_.module()->regions = tree_.NewArray<mir::Block>(1);
  mir::Op* main = AddFunction("main");
  attributes_.Set(main, "sym_visibility", nullptr);
  pending_.push_back({module_.entry(), Tuples::kFlat, main});
  for (; !pending_.empty(); pending_.pop_front())
    HLOPIPE_RETURN_IF_ERROR(WriteFunction(pending_.front()));
  for (const auto& [op, source] : sources_)
    HLOPIPE_RETURN_IF_ERROR(
        Blame(CheckTypeRules(tree_, *op, symbols_), source));
  HLOPIPE_RETURN_IF_ERROR(WriteModuleAttributes(*this, main));
  return WriteForShardy(*this, main);
}

absl::Status Exporter::CheckTypes() {
  for (const Computation* computation : module_.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (types_.Of(instruction->shape()) == nullptr)
        return Blame(
            Unimplemented("StableHLO has no type for ", instruction->shape()),
            instruction);
    }
  }
  return absl::OkStatus();
}

// --- Ops.

mir::Location Exporter::LocationOf(const Instruction* instruction) {
  return options_.locations ? locations_.Of(instruction->metadata()) : nullptr;
}

mir::Op* Exporter::Create(const Instruction* source, std::string_view name,
                          ValueSpan operands, TypeSpan results,
                          AttributeList attributes, size_t num_regions) {
  if (!source->attributes().empty())
    attributes.Set(kHints, attributes_.Hints(source->attributes()));
  mir::Op* op =
      tree_.NewOp(tree_.Name(name), operands, results, attributes.span());
  op->location = LocationOf(source);
  op->regions = tree_.NewArray<mir::Block>(num_regions);
  mir::Tree::Append(*block_, op);
  sources_.emplace_back(op, source);
  return op;
}

mir::Value Exporter::Adapt(const Instruction* source, std::string_view name,
                           ValueSpan operands, Shape shape,
                           mir::NamedAttributes attributes) {
  AttributeList list(attributes);
  list.Set(carried::kAdapter, attributes_.Unit());
  return Create(source, name, operands, {types_.Of(shape)}, list)->result();
}

void Exporter::Terminate(const Instruction* source, std::string_view name,
                         ValueSpan operands) {
  mir::Op* op = tree_.NewOp(tree_.Name(name), operands, {});
  op->location = LocationOf(source);
  mir::Tree::Append(*block_, op);
}

mir::Block* Exporter::Enter(mir::Block& block, TypeSpan arguments) {
  block.first_argument = tree_.NewValues(arguments);
  block.num_arguments = arguments.size();
  return std::exchange(block_, &block);
}

bool Exporter::NeedsCarrying(const Instruction* instruction) {
  return instruction->has_control_edges() ||
         absl::c_any_of(kCommonFields, [&](Field field) {
           return instruction->properties().Has(field);
         });
}

void Exporter::Carry(const Instruction* instruction,
                     absl::Span<const Field> fields,
                     AttributeList& attributes) {
  const Properties properties = instruction->properties();
  AttributeList texts;
  const auto add = [&](Field field) {
    texts.Set(Info(field).name,
              properties.Has(field)
                  ? attributes_.String(PrintField(field, properties))
                  : attributes_.Unit());
  };
  absl::c_for_each(fields, add);
  for (const Field field : kAlwaysCarried) {
    if (properties.Has(field)) add(field);
  }
  if (instruction->is(Opcode::kParameter) &&
      properties.Has(Field::kBackendConfig))
    add(Field::kBackendConfig);
  if (!texts.empty())
    attributes.Set(carried::kFields, attributes_.Dictionary(texts.span()));

  if (options_.locations && !instruction->metadata().empty()) {
    const std::string text = locations_.Unsaid(instruction->metadata());
    if (!text.empty())
      attributes.Set(carried::kMetadata, attributes_.String(text));
  }

  if (!instruction->has_control_edges()) return;
  const auto id_of = [&](const Instruction* predecessor) {
    return control_ids_.emplace(predecessor, control_ids_.size()).first->second;
  };
  DimVector after;
  for (const Instruction* predecessor : instruction->control_predecessors())
    after.push_back(id_of(predecessor));
  if (!after.empty()) attributes.Set(carried::kAfter, attributes_.Ints(after));
  if (!instruction->control_successors().empty())
    attributes.Set(carried::kId, attributes_.Int(id_of(instruction)));
}

bool Exporter::ResultsHaveShardingOf(const Instruction* instruction) const {
  return region_depth_ == 0 && instruction->is_root() &&
         instruction->sharding().is_tuple() == instruction->shape().is_tuple();
}

// --- Values.

Result* Exporter::FromLeaves(const Instruction* source, Shape shape,
                             ValueSpan& leaves) {
  Result* result = Keep({source, shape});
  if (shape.is_tuple()) {
    for (const Shape element : shape.elements())
      result->elements.push_back(FromLeaves(source, element, leaves));
  } else {
    result->whole = leaves.front();
    leaves.remove_prefix(1);
  }
  return result;
}

mir::Value Exporter::Whole(Result* result) {
  if (result->whole) return *result->whole;
  Values elements;
  for (Result* element : result->elements) elements.push_back(Whole(element));
  return result->whole.emplace(
      Adapt(result->source, "stablehlo.tuple", elements, result->shape));
}

void Exporter::AppendLeaves(Result* result, Values& leaves) {
  if (!result->shape.is_tuple()) return leaves.push_back(Whole(result));
  for (int64_t i = 0; i < std::ssize(result->shape.elements()); ++i) {
    if (i == std::ssize(result->elements)) {
      const Shape shape = result->shape.element(i);
      result->elements.push_back(Keep(
          {result->source, shape,
           Adapt(result->source, "stablehlo.get_tuple_element", {Whole(result)},
                 shape, {{"index", attributes_.Int32(i)}})}));
    }
    AppendLeaves(result->elements[i], leaves);
  }
}

Values Exporter::Convert(const Instruction* source, ValueSpan leaves,
                         Shape to) {
  Values converted;
  for (const Shape shape : LeafShapes(to)) {
    const mir::Value leaf = leaves[converted.size()];
    converted.push_back(
        tree_.TypeOf(leaf) == types_.Of(shape)
            ? leaf
            : Adapt(source, "stablehlo.convert", {leaf}, shape));
  }
  return converted;
}

// --- Computations.

Attr Exporter::Thread(const Computation* computation) {
  const std::string_view thread = computation->execution_thread();
  return attributes_.String(thread.empty() ? "main" : thread);
}

Attr Exporter::Function(const Computation* computation, Tuples tuples) {
  Attr& name = functions_[{computation->id(), tuples}];
  if (name != nullptr) return name;
  mir::Op* op = AddFunction(computation->name());
  // XLA wants a thread of every function that may be started asynchronously.
  if (tuples == Tuples::kWhole || !computation->execution_thread().empty())
    attributes_.Set(op, kExecutionThread, Thread(computation));
  pending_.push_back({computation, tuples, op});
  return name = attributes_.Symbol(op->Find("sym_name")->text);
}

mir::Op* Exporter::AddFunction(std::string_view like) {
  std::string name(like);
  for (size_t i = symbols_.size(); symbols_.contains(name);)
    name = absl::StrCat(like, "_", i++);
  const Attr symbol = attributes_.String(name);
  mir::Op* op =
      tree_.NewOp(tree_.Name("func.func"), {}, {},
                  {{"sym_name", symbol},
                   {"sym_visibility", attributes_.String("private")}});
  op->regions = tree_.NewArray<mir::Block>(1);
  mir::Tree::Append(tree_.module()->regions[0], op);
  symbols_.emplace(symbol->text, op);
  return op;
}

void Exporter::Return(const Instruction* source, mir::Op* function,
                      ValueSpan results) {
  Terminate(source, "func.return", results);
  const auto types_of = [&](ValueSpan values) {
    TypeList types;
    for (const mir::Value value : values) types.push_back(tree_.TypeOf(value));
    return types;
  };
  attributes_.Set(function, "function_type",
                  attributes_.Type(types_.Function(
                      types_of(ArgumentsOf(*block_)), types_of(results))));
}

absl::Status Exporter::WriteFunction(PendingFunction function) {
  const auto [computation, tuples, op] = function;
  mir::Block& block = op->regions[0];
  EnterWithArguments(block, computation, tuples);
  if (tuples == Tuples::kFlat) {
    BindParameters(computation, ArgumentsOf(block));
  } else {
    size_t i = 0;
    for (const Instruction* parameter : computation->parameters())
      ResultOf(parameter) =
          Keep({parameter, parameter->shape(), block.argument(i++)});
  }
  HLOPIPE_RETURN_IF_ERROR(WriteInstructions(computation));
  Values results;
  if (Result* root = ResultOf(computation->root()); tuples == Tuples::kFlat) {
    AppendLeaves(root, results);
  } else {
    results.push_back(Whole(root));
  }
  Return(computation->root(), op, results);
  DescribeFunction(*this, computation, tuples, op);
  return absl::OkStatus();
}

absl::Status Exporter::WriteInstructions(const Computation* computation) {
  for (const Instruction* instruction : computation->instructions())
    HLOPIPE_RETURN_IF_ERROR(
        Blame(ExportInstruction(*this, instruction), instruction));
  return absl::OkStatus();
}

mir::Block* Exporter::EnterWithArguments(mir::Block& block,
                                         const Computation* computation,
                                         Tuples tuples,
                                         std::optional<ElementType> precision) {
  TypeList types;
  std::vector<mir::Location> locations;
  for (const Instruction* parameter : computation->parameters()) {
    if (tuples == Tuples::kWhole) {
      types.push_back(types_.Of(parameter->shape()));
    } else {
      absl::c_copy(types_.OfLeaves(InPrecision(parameter->shape(), precision)),
                   std::back_inserter(types));
    }
    locations.resize(types.size(), LocationOf(parameter));
  }
  block.argument_locations = tree_.Keep<mir::Location>(locations);
  return Enter(block, types);
}

void Exporter::BindParameters(const Computation* computation,
                              ValueSpan leaves) {
  for (const Instruction* parameter : computation->parameters())
    ResultOf(parameter) = FromLeaves(parameter, parameter->shape(), leaves);
}

// Copying a computation that has callees could double the output at each level.
bool Exporter::MayWriteInRegion(const Computation* computation) {
  if (!computation->has_calls() && computation->size() <= kMaxCopiedSize)
    return true;
  // Even one caller may become several ops.
  return computation->num_callers() == 1 && region_depth_ < kMaxRegionDepth &&
         written_in_regions_.insert(computation).second;
}

void Exporter::ListCaptured(const Instruction* parameter, ValueSpan captured) {
  TypeList types;
  for (const mir::Value value : captured) types.push_back(tree_.TypeOf(value));
  const Attr flag = attributes_.Unit();
  Create(
      parameter, "stablehlo.tuple", captured, {types_.Tuple(types)},
      AttributeList({{carried::kAdapter, flag}, {carried::kArguments, flag}}));
}

absl::Status Exporter::FillRegion(const Instruction* caller, mir::Op* op,
                                  size_t index, const Computation* callee,
                                  std::optional<ValueSpan> captured,
                                  std::optional<ElementType> precision) {
  mir::Block& block = op->regions[index];
  mir::Block* const outer =
      captured ? Enter(block, {})
               : EnterWithArguments(block, callee, Tuples::kFlat, precision);
  Values leaves = ArgumentsOf(block);
  if (captured) {
    leaves.assign(captured->begin(), captured->end());
    if (!IsCapturedAsItIs(caller->operand(index + 1), callee->parameter(0)))
      ListCaptured(callee->parameter(0), leaves);
  }
  if (precision) {
    ShapeList shapes;
    for (const Instruction* parameter : callee->parameters())
      shapes.push_back(parameter->shape());
    leaves = Convert(caller, leaves, Shape::Tuple(module_.context(), shapes));
  }
  Values results;
  if (MayWriteInRegion(callee)) {
    BindParameters(callee, leaves);
    ++region_depth_;
    HLOPIPE_RETURN_IF_ERROR(WriteInstructions(callee));
    --region_depth_;
    AppendLeaves(ResultOf(callee->root()), results);
    DescribeRegion(*this, caller, callee, precision.has_value(), op, index);
  } else {
    const Attr function = Function(callee);
    results = ResultsOf(Create(caller, "func.call", leaves,
                               types_.OfLeaves(callee->root()->shape()),
                               AttributeList({{"callee", function}})));
    attributes_.Set(op, carried::OfRegion(index, "function"), function);
  }
  if (precision)
    results = Convert(caller, results,
                      InPrecision(callee->root()->shape(), precision));
  Terminate(
      callee->root(),
      op->name->text.starts_with("mhlo.") ? "mhlo.return" : "stablehlo.return",
      results);
  Leave(outer);
  return absl::OkStatus();
}

}  // namespace hlopipe::stablehlo_internal
