// XlaCallModule, in which jax2tf wraps a StableHLO program. It becomes a call
// of that program, whose `main` takes, in this order: the index of the platform
// if there are several, the sizes that `dim_args_spec` names, and then the
// node's inputs, with a token among them for each ordered effect.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/tf2xla/kernels/hoist_weights.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/node_context.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/clone.h"
#include "hlo/ir/module.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/platforms.h"
#include "hlo/stablehlo/stablehlo.h"
#include "passes/core/audit.h"

namespace hlopipe::internal {
namespace {

using Strings = std::vector<std::string_view>;

// Of the calling convention. Version 10 brought Shardy.
constexpr int64_t kLatestVersion = 10;
// What `jax2tf.call_tf(..., call_tf_graph=True)` leaves in the program.
constexpr std::string_view kCallOfFunction = "tf.call_tf_function";

bool IsDisabled(const NodeContext& ctx, std::string_view check) {
  return absl::c_linear_search(ctx.Attr<Strings>("disabled_checks"), check);
}

// The full name of an op of the program, as if it were a function's node.
std::string NameInside(const NodeContext& ctx, std::string_view op) {
  return absl::StrCat(ctx.name(), op.empty() ? "" : "/", op);
}

// The values of the arguments that come before the node's inputs.
absl::StatusOr<std::vector<int64_t>> LeadingConstants(const NodeContext& ctx) {
  const Strings platforms = ctx.Attr<Strings>("platforms");
  absl::StatusOr<std::optional<int32_t>> platform =
      ChoosePlatform(platforms, ctx.lowering().options().platform);
  if (!platform.ok() && IsDisabled(ctx, "platform"))
    platform = ChoosePlatform(platforms, platforms[0]);
  HLOPIPE_ASSIGN_OR_RETURN(const std::optional<int32_t> index, platform);
  std::vector<int64_t> values;
  if (index) values.push_back(*index);

  for (const std::string_view spec : ctx.Attr<Strings>("dim_args_spec")) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(spec, absl::MaxSplits('.', 1));
    uint32_t input = 0;
    uint32_t axis = 0;
    if (!absl::SimpleAtoi(parts.first, &input) ||
        !absl::SimpleAtoi(parts.second, &axis) || input >= ctx.num_inputs() ||
        axis >= ctx.InputShape(input).rank()) {
      return InvalidArgument(
          "'", spec, "' in dim_args_spec is not INPUT.AXIS of an input");
    }
    values.push_back(ctx.InputShape(input).dim(axis));
  }
  return values;
}

absl::StatusOr<std::unique_ptr<Module>> ReadProgram(const NodeContext& ctx) {
  const LowerOptions& lowering = ctx.lowering().options();
  ReadStableHloOptions options = {
      .file_name = "module",
      .cancellation = lowering.cancellation,
      .checks_shape_assertions = !IsDisabled(ctx, "shape_assertions")};
  HLOPIPE_ASSIGN_OR_RETURN(options.leading_constants, LeadingConstants(ctx));
  for (const XlaOp input : ctx.Inputs())
    options.input_dims.emplace_back(input.dims().begin(), input.dims().end());
  options.on_eliminated =
      [&](const ReadStableHloOptions::EliminatedHint& hint) {
        ctx.lowering().ledger().Report(AuditEvent::Kind::kEliminated,
                                       NameInside(ctx, hint.op), hint.key,
                                       {hint.value});
      };
  options.on_overridden =
      [&](const ReadStableHloOptions::OverriddenHint& hint) {
        ctx.lowering().ledger().Report(AuditEvent::Kind::kOverridden,
                                       NameInside(ctx, hint.op), hint.key,
                                       {hint.winner, hint.loser});
      };
  if (lowering.warn) {
    options.warn = [&](std::string_view message) {
      lowering.warn(absl::StrCat("node '", ctx.name(), "': ", message));
    };
  }
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return ReadStableHlo(ctx.Attr<std::string_view>("module"), options);
}

// `own`, of an instruction of the program, within the scope of the node.
Annotations InScope(const NodeContext& ctx, Context& context,
                    AttributeSet inherited, Annotations own) {
  OpMetadata metadata = own.metadata.fields();
  const std::string name = NameInside(ctx, metadata.op_name);
  metadata.op_name = name;
  if (metadata.op_type.empty()) metadata.op_type = ctx.op();
  std::vector<AttributeSet::Entry> hints;
  for (const Attribute& hint : own.attributes)
    hints.emplace_back(hint.key.view(), hint.value.view());
  for (const Attribute& hint : inherited) {
    const std::string_view key = hint.key.view();
    const std::string_view outer = hint.value.view();
    if (const std::optional<std::string_view> inner = own.attributes.Find(key);
        !inner) {
      hints.emplace_back(key, outer);
    } else if (*inner != outer) {
      ctx.lowering().ledger().Report(AuditEvent::Kind::kOverridden, name, key,
                                     {*inner, outer});
    }
  }
  return {Metadata::Get(context, metadata), AttributeSet::Get(context, hints),
          own.sharding};
}

void PutInScope(const NodeContext& ctx, Module& program) {
  // Only its computations live on, and a module's hints are no scope.
  for (const Attribute& hint : program.config().attributes) {
    ctx.lowering().ledger().Report(AuditEvent::Kind::kEliminated, ctx.name(),
                                   hint.key.view(), {hint.value.view()});
  }
  const AttributeSet inherited = ctx.Inheritable().attributes;
  for (const Computation* computation : program.computations()) {
    for (Instruction* instruction : computation->instructions()) {
      const bool is_parameter = instruction->is(Opcode::kParameter);
      program.SetAnnotations(instruction,
                             InScope(ctx, program.context(),
                                     is_parameter ? AttributeSet() : inherited,
                                     instruction->annotations()));
    }
  }
}

std::vector<XlaOp> Parts(XlaOp value) {
  if (!value.shape().is_tuple()) return {value};
  std::vector<XlaOp> parts;
  for (int64_t i = 0; i < std::ssize(value.shape().elements()); ++i)
    parts.push_back(GetTupleElement(value, i));
  return parts;
}

absl::StatusOr<const Body*> CalledFunction(const NodeContext& ctx,
                                           const Instruction* call) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto functions,
                           GetAttr<std::vector<const tf::NameAttrList*>>(
                               ctx.attrs(), "function_list"));
  mir::Tree tree;
  const absl::StatusOr<const mir::Attribute*> config =
      mir::ParseAttributeText(call->Get(field::kBackendConfig), tree);
  const mir::Attribute* index =
      config.ok() ? mir::Find((*config)->fields, "called_index") : nullptr;
  if (index == nullptr || index->integer < 0 ||
      index->integer >= std::ssize(functions)) {
    return InvalidArgument("its called_index is none of the ", functions.size(),
                           " in function_list");
  }
  return ctx.Function(*functions[index->integer]);
}

// The graph's function that `call` stands for, with the signature of `call`. If
// that is ordered, a token comes first in its operands and its results.
absl::StatusOr<XlaComputation> LowerCalledFunction(const NodeContext& ctx,
                                                   const Instruction* call) {
  HLOPIPE_ASSIGN_OR_RETURN(const Body* body, CalledFunction(ctx, call));
  XlaBuilder* builder = ctx.builder();
  std::vector<Shape> shapes;
  for (const Instruction* operand : call->operands())
    shapes.push_back(Import(builder->context(), operand->shape()));
  const bool is_ordered = !shapes.empty() && shapes[0].is_token();
  HLOPIPE_ASSIGN_OR_RETURN(
      XlaComputation function,
      ctx.AsComputation(*body, "function_list",
                        absl::MakeSpan(shapes).subspan(is_ordered ? 1 : 0)));
  if (is_ordered) {
    const XlaScopedAnnotationsAssignment scope(builder, ctx.Inheritable());
    function = builder->MakeComputation(
        "ordered", shapes, [&](XlaOps parameters, XlaBuilder* sub) {
          std::vector<XlaOp> results =
              Parts(Call(sub, function, parameters.subspan(1)));
          results.insert(results.begin(), parameters[0]);
          return results.size() == 1 ? results[0] : Tuple(sub, results);
        });
    HLOPIPE_RETURN_IF_ERROR(builder->first_error());
  }
  const Shape result = function.computation()->root()->shape();
  if (Compatible(result, Import(builder->context(), call->shape())))
    return function;
  return InvalidArgument("the function gives ", result, ", not ",
                         call->shape());
}

// Turns the program's calls of the graph's functions into ordinary ones.
absl::Status LinkFunctions(const NodeContext& ctx, Module& program) {
  std::vector<Instruction*> calls;
  for (const Computation* computation : program.computations()) {
    for (Instruction* instruction : computation->instructions()) {
      if (instruction->is(Opcode::kCustomCall) &&
          instruction->Get(field::kCustomCallTarget) == kCallOfFunction)
        calls.push_back(instruction);
    }
  }
  for (Instruction* custom : calls) {
    const absl::StatusOr<XlaComputation> function =
        LowerCalledFunction(ctx, custom);
    HLOPIPE_RETURN_IF_ERROR(WithContext(function.status(), kCallOfFunction));
    Computation* callee = ImportComputation(program, function->computation());
    Instruction* call = program.AddInstruction(
        custom->parent(),
        {Opcode::kCall, custom->shape(), custom->operands(), {}, {callee}},
        /*name=*/{}, /*before=*/custom);
    program.SetAnnotations(call, custom->annotations());
    program.ReplaceAllUses(custom, call);
    program.Erase(custom);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<XlaOp>> Arguments(const NodeContext& ctx,
                                             const Computation* main) {
  const auto is_array = [](const Instruction* parameter) {
    return !parameter->shape().is_token();
  };
  if (const int64_t wanted = absl::c_count_if(main->parameters(), is_array);
      wanted != ctx.num_inputs()) {
    return InvalidArgument("the module takes ", wanted, " inputs, not ",
                           ctx.num_inputs());
  }
  std::vector<XlaOp> arguments;
  int next = 0;
  for (const Instruction* parameter : main->parameters()) {
    arguments.push_back(is_array(parameter) ? ctx.Input(next++)
                                            : CreateToken(ctx.builder()));
  }
  return arguments;
}

// Makes the program's weights further arguments, so that they are the graph's.
void PassWeights(const NodeContext& ctx, Module& program,
                 std::vector<XlaOp>& arguments) {
  Lowering& lowering = ctx.lowering();
  if (!lowering.options().min_weight_bytes || ctx.region().is_stateless())
    return;
  const auto is_weight = [&](const Literal& literal) {
    return lowering.IsWeight(literal);
  };
  for (const HoistedWeight& weight : HoistWeights(program, is_weight)) {
    const XlaScopedAnnotationsAssignment scope(
        ctx.builder(), Import(lowering.context(), weight.annotations));
    arguments.push_back(
        ctx.region().Capture(lowering.Constant(weight.value, ctx.region())));
  }
}

bool Allows(const PartialDims& declared, Dims dims) {
  return !declared ||
         absl::c_equal(*declared, dims, [](int64_t size, int64_t actual) {
           return size < 0 || size == actual;
         });
}

absl::Status ReturnArrays(NodeContext& ctx, XlaOp result) {
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  std::vector<XlaOp> arrays;
  for (const XlaOp part : Parts(result)) {
    if (!part.shape().is_token()) arrays.push_back(part);
  }
  const auto declared = ctx.Attr<std::vector<PartialDims>>("Sout");
  if (arrays.size() != ctx.num_outputs() || arrays.size() != declared.size()) {
    return InvalidArgument("the module has ", arrays.size(), " results, Tout ",
                           ctx.num_outputs(), " and Sout ", declared.size());
  }
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (Allows(declared[i], arrays[i].dims())) continue;
    return InvalidArgument("result ", i, " is ", arrays[i].shape(),
                           ", but Sout says [",
                           absl::StrJoin(*declared[i], ","), "]");
  }
  return ctx.Return(arrays);
}

absl::Status LowerCallModule(NodeContext& ctx) {
  if (const auto version = ctx.Attr<int64_t>("version");
      version < 1 || version > kLatestVersion) {
    return Unimplemented("its calling convention has version ", version,
                         ", and hlopipe knows those from 1 to ",
                         kLatestVersion);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> program,
                           ReadProgram(ctx));
  PutInScope(ctx, *program);
  HLOPIPE_RETURN_IF_ERROR(LinkFunctions(ctx, *program));
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<XlaOp> arguments,
                           Arguments(ctx, program->entry()));
  PassWeights(ctx, *program, arguments);
  return ReturnArrays(
      ctx,
      Call(ctx.builder(), XlaBuilder::Borrow(program->entry()), arguments));
}

}  // namespace

void RegisterCallModuleKernel(KernelRegistry& registry) {
  registry.AddForValues({"XlaCallModule"}, LowerCallModule);
}

}  // namespace hlopipe::internal
