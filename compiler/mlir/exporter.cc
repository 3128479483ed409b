#include "compiler/mlir/exporter.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/forms.h"
#include "compiler/mlir/precision.h"
#include "compiler/mlir/signature.h"
#include "compiler/mlir/type_rules.h"
#include "compiler/mlir/types.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/module.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OperationSupport.h"
#include "mlir/IR/SymbolTable.h"

namespace hlopipe::stablehlo_internal {
namespace {

// MLIR recurses on regions, and so does this file. Deeper ones become calls.
constexpr int kMaxRegionDepth = 32;
// A larger computation is not copied into the regions of several callers.
constexpr size_t kMaxCopiedSize = 64;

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

}  // namespace

Exporter::Exporter(mlir::MLIRContext& context, const Module& module)
    : module_(module),
      builder_(&context),
      types_(context),
      locations_(context, module.config().stack_frames),
      result_(mlir::ModuleOp::create(builder_.getUnknownLoc(), module.name())),
      results_(module.instruction_id_limit()) {}

absl::Status Exporter::Run() {
  HLOPIPE_RETURN_IF_ERROR(CheckTypes());
  mlir::func::FuncOp main = AddFunction("main");
  main.setPublic();
  pending_.push_back({module_.entry(), Tuples::kFlat, main});
  for (; !pending_.empty(); pending_.pop_front())
    HLOPIPE_RETURN_IF_ERROR(WriteFunction(pending_.front()));
  const mlir::SymbolTable functions(*result_);
  for (const auto& [op, source] : sources_)
    HLOPIPE_RETURN_IF_ERROR(Blame(CheckTypeRules(op, functions), source));
  return DescribeModule(module_, *result_, main);
}

absl::Status Exporter::CheckTypes() {
  for (const Computation* computation : module_.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (!types_.Of(instruction->shape()))
        return Blame(
            Unimplemented("StableHLO has no type for ", instruction->shape()),
            instruction);
    }
  }
  return absl::OkStatus();
}

mlir::Operation* Exporter::Create(
    const Instruction* source, std::string_view name, mlir::ValueRange operands,
    mlir::TypeRange results, llvm::ArrayRef<mlir::NamedAttribute> attributes,
    int num_regions) {
  mlir::OperationState state(locations_.Of(source->metadata()), name, operands,
                             results, attributes);
  if (!source->attributes().empty()) {
    mlir::DictionaryAttr& hints = hints_[source->attributes()];
    if (!hints) hints = HintsAttr(builder_, source->attributes());
    state.addAttribute(kFrontendAttributes, hints);
  }
  for (int i = 0; i < num_regions; ++i) state.addRegion();
  return sources_.emplace_back(builder_.create(state), source).first;
}

void Exporter::Terminate(const Instruction* source, std::string_view name,
                         mlir::ValueRange operands) {
  builder_.create(mlir::OperationState(locations_.Of(source->metadata()), name,
                                       operands, {}));
}

Result* Exporter::FromLeaves(const Instruction* source, Shape shape,
                             mlir::ValueRange& leaves) {
  Result* result = Keep({source, shape});
  if (shape.is_tuple()) {
    for (const Shape element : shape.elements())
      result->elements.push_back(FromLeaves(source, element, leaves));
  } else {
    result->whole = leaves.front();
    leaves = leaves.drop_front();
  }
  return result;
}

mlir::Value Exporter::Whole(Result* result) {
  if (result->whole) return result->whole;
  Values elements;
  for (Result* element : result->elements) elements.push_back(Whole(element));
  return result->whole = Create(result->source, "stablehlo.tuple", elements,
                                types_.Of(result->shape))
                             ->getResult(0);
}

void Exporter::AppendLeaves(Result* result, Values& leaves) {
  if (!result->shape.is_tuple()) return leaves.push_back(result->whole);
  for (int i = 0; i < result->shape.elements().size(); ++i) {
    if (i == result->elements.size()) {
      const Shape shape = result->shape.element(i);
      mlir::Operation* element =
          Create(result->source, "stablehlo.get_tuple_element", result->whole,
                 types_.Of(shape), {{"index", builder_.getI32IntegerAttr(i)}});
      result->elements.push_back(
          Keep({result->source, shape, element->getResult(0)}));
    }
    AppendLeaves(result->elements[i], leaves);
  }
}

Values Exporter::Convert(const Instruction* source, mlir::ValueRange leaves,
                         Shape to) {
  Values converted;
  for (const auto [leaf, type] : llvm::zip(leaves, types_.OfLeaves(to)))
    converted.push_back(
        leaf.getType() == type
            ? leaf
            : Create(source, "stablehlo.convert", leaf, type)->getResult(0));
  return converted;
}

mlir::FlatSymbolRefAttr Exporter::Function(const Computation* computation,
                                           Tuples tuples) {
  mlir::FlatSymbolRefAttr& name = functions_[{computation->id(), tuples}];
  if (!name) {
    mlir::func::FuncOp op = AddFunction(computation->name());
    // XLA wants a thread of every function that may be started asynchronously.
    if (tuples == Tuples::kWhole || !computation->execution_thread().empty())
      op->setAttr("execution_thread", ThreadAttr(builder_, computation));
    pending_.push_back({computation, tuples, op});
    name = mlir::FlatSymbolRefAttr::get(op.getSymNameAttr());
  }
  return name;
}

mlir::func::FuncOp Exporter::AddFunction(std::string_view like) {
  std::string name(like);
  for (size_t i = function_names_.size(); !function_names_.insert(name).second;)
    name = absl::StrCat(like, "_", i++);
  auto op = mlir::func::FuncOp::create(builder_.getUnknownLoc(), name,
                                       builder_.getFunctionType({}, {}));
  op.setPrivate();
  result_->push_back(op);
  return op;
}

absl::Status Exporter::WriteFunction(PendingFunction function) {
  const auto [computation, tuples, _] = function;
  mlir::Block* block = builder_.createBlock(&function.op.getBody());
  AddArguments(computation, tuples, block);
  if (tuples == Tuples::kFlat) {
    BindParameters(computation, block->getArguments());
  } else {
    int i = 0;
    for (const Instruction* parameter : computation->parameters())
      ResultOf(parameter) =
          Keep({parameter, parameter->shape(), block->getArgument(i++)});
  }
  HLOPIPE_RETURN_IF_ERROR(WriteInstructions(computation));
  Values results;
  if (Result* root = ResultOf(computation->root()); tuples == Tuples::kFlat) {
    AppendLeaves(root, results);
  } else {
    results.push_back(Whole(root));
  }
  Terminate(computation->root(), "func.return", results);
  function.op.setType(builder_.getFunctionType(
      block->getArgumentTypes(), mlir::ValueRange(results).getTypes()));
  return DescribeFunction(computation, tuples, function.op);
}

absl::Status Exporter::WriteInstructions(const Computation* computation) {
  for (const Instruction* instruction : computation->instructions())
    HLOPIPE_RETURN_IF_ERROR(Blame(Translate(*this, instruction), instruction));
  return absl::OkStatus();
}

void Exporter::AddArguments(const Computation* computation, Tuples tuples,
                            mlir::Block* block,
                            std::optional<ElementType> precision) {
  for (const Instruction* parameter : computation->parameters()) {
    const mlir::Location location = locations_.Of(parameter->metadata());
    if (tuples == Tuples::kWhole) {
      block->addArgument(types_.Of(parameter->shape()), location);
      continue;
    }
    for (const mlir::Type type :
         types_.OfLeaves(InPrecision(parameter->shape(), precision)))
      block->addArgument(type, location);
  }
}

void Exporter::BindParameters(const Computation* computation,
                              mlir::ValueRange leaves) {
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

absl::Status Exporter::FillRegion(const Instruction* caller,
                                  mlir::Operation* op, int index,
                                  const Computation* callee,
                                  std::optional<mlir::ValueRange> captured,
                                  std::optional<ElementType> precision) {
  const mlir::OpBuilder::InsertionGuard guard(builder_);
  mlir::Block* block = builder_.createBlock(&op->getRegion(index));
  if (!captured) AddArguments(callee, Tuples::kFlat, block, precision);
  Values leaves(captured.value_or(block->getArguments()));
  if (precision) {
    std::vector<Shape> shapes;
    for (const Instruction* parameter : callee->parameters())
      shapes.push_back(parameter->shape());
    leaves = Convert(caller, leaves,
                     Shape::Tuple(caller->shape().context(), shapes));
  }
  Values results;
  if (MayWriteInRegion(callee)) {
    BindParameters(callee, leaves);
    ++region_depth_;
    HLOPIPE_RETURN_IF_ERROR(WriteInstructions(callee));
    --region_depth_;
    AppendLeaves(ResultOf(callee->root()), results);
    HLOPIPE_RETURN_IF_ERROR(DescribeRegion(callee, op, index));
  } else {
    results = Create(caller, "func.call", leaves,
                     types_.OfLeaves(callee->root()->shape()),
                     {{"callee", Function(callee)}})
                  ->getResults();
  }
  if (precision)
    results = Convert(caller, results,
                      InPrecision(callee->root()->shape(), precision));
  Terminate(callee->root(),
            absl::StrCat(std::string_view(op->getName().getDialectNamespace()),
                         ".return"),
            results);
  return absl::OkStatus();
}

}  // namespace hlopipe::stablehlo_internal
