// Calls of every kind: plain ones, fusions, composites and custom calls.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/global_constants.h"
#include "hlo/stablehlo/layouts.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

// HLO keeps these dictionaries as text.
absl::StatusOr<Attr> ParseDictionary(OpExport& op, std::string_view text,
                                     std::string_view what) {
  absl::StatusOr<Attr> dictionary = op.make().ParseDictionary(text);
  if (dictionary.ok()) return dictionary;
  return Unimplemented(
      what, " is not an MLIR dictionary: ", dictionary.status().message());
}

// The number of the case of `field` that has `name` behind that prefix.
int64_t ReadCase(OpImport& op, Field field, std::string_view prefix,
                 std::string_view name) {
  const auto names = Info(field).enum_names;
  const auto* found = absl::c_find(names, absl::StrCat(prefix, name));
  if (found != names.end()) return found - names.begin();
  op.Refuse("'", name, "' is no ", Info(field).name);
  return 0;
}

// --- Aliases.

constexpr std::string_view kAliases = "output_operand_aliases";

void ReadAliases(OpImport& op) {
  OperandAliasing aliasing;
  for (const Attr item : op.Items(kAliases)) {
    const AttributeReader alias = op.FieldsOf(item, kAliases);
    const DimVector output = alias.IntsOrNone("output_tuple_indices"),
                    input = alias.IntsOrNone("operand_tuple_indices");
    aliasing.entries.push_back({{output.begin(), output.end()},
                                alias.Int("operand_index"),
                                {input.begin(), input.end()}});
  }
  if (!aliasing.entries.empty())
    op.Set(field::kOutputToOperandAliasing,
           op.context().InternRecord(aliasing));
}

absl::Status CheckAlias(OpExport& op, const OperandAlias& alias) {
  const auto operands = op.hlo()->operands();
  if (alias.operand < 0 || alias.operand >= operands.size())
    return InvalidArgument("an alias names operand ", alias.operand,
                           ", which does not exist");
  const Shape input = operands[alias.operand]->shape().At(alias.operand_index);
  const Shape output = op.shape().At(alias.output_index);
  if (!input || !output)
    return InvalidArgument(
        "an alias leads to no part of ",
        input ? op.shape() : operands[alias.operand]->shape());
  if (op.TypeOf(input) != op.TypeOf(output))
    return NoForm("an alias between ", input, " and ", output);
  return absl::OkStatus();
}

// These turn arrays into buffers and back, and imply their alias.
bool IsPinning(std::string_view target) {
  return target == "Pin" || target == "Unpin";
}

absl::Status WriteAliases(OpExport& op) {
  if (IsPinning(op.Get(field::kCustomCallTarget))) {
    op.Carry(Field::kOutputToOperandAliasing);
    return absl::OkStatus();
  }
  AttributeWriter& make = op.make();
  std::vector<Attr> aliases;
  for (const OperandAlias& alias :
       OrDefault(op.Get(field::kOutputToOperandAliasing)).entries) {
    HLOPIPE_RETURN_IF_ERROR(CheckAlias(op, alias));
    aliases.push_back(make.Struct(
        op.op(), "output_operand_alias",
        {{"output_tuple_indices", make.Ints(alias.output_index)},
         {"operand_index", make.Int(alias.operand)},
         {"operand_tuple_indices", make.Ints(alias.operand_index)}}));
  }
  if (!aliases.empty()) op.Set(kAliases, make.Array(aliases));
  return absl::OkStatus();
}

// --- Calls, composites and fusions.

constexpr std::string_view kFusionKind = "hlopipe.fusion_kind";

constexpr std::string_view kCompositeVersion = "composite.version";
constexpr std::string_view kCompositeAttributes = "composite.attributes";

void PlanCallOf(OpImport& op, std::string_view attribute) {
  ShapeList given = op.OperandShapes();
  Body& body = op.PlanFunction(op.Get(attribute, AttrKind::kSymbol));
  body.given = std::move(given);
  if (op.ok()) body.known = GlobalConstantsOf(op, *body.owner);
}

void PlanCall(OpImport& op) { PlanCallOf(op, "callee"); }
void PlanComposite(OpImport& op) { PlanCallOf(op, "decomposition"); }

void NoteReturnedSizes(OpImport& op) {
  Instruction* root = op.callee()->root();
  for (uint32_t i = 0; i < op.op().num_results; ++i) {
    const XlaOp result = op.ValueOf(op.op().result(i));
    const Instruction* part = result.instruction();
    if (part->is(Opcode::kCall)) {
      op.sizes().NoteResult(result, {op.builder(), root});
    } else if (part->is(Opcode::kGetTupleElement) &&
               part->operand(0)->is(Opcode::kCall) &&
               root->is(Opcode::kTuple)) {
      op.sizes().NoteResult(
          result, {op.builder(), root->operand(part->Get(field::kTupleIndex))});
    }
  }
}

void EmitCall(OpImport& op) {
  ShapeList parameters;
  for (const Instruction* parameter : op.callee()->parameters())
    parameters.push_back(parameter->shape());
  XlaOpList operands;
  for (size_t i = 0; i < op.num_operands(); ++i) {
    if (!op.bodies()[0].IsKnown(i)) operands.push_back(op.Operand(i));
  }
  op.Define(op.Add(op.plumbing().Pack(op.builder(), operands, parameters), {}));
  if (op.ok() && op.sizes().is_symbolic()) NoteReturnedSizes(op);
}

void SetFusionKind(OpImport& op, std::string_view name) {
  op.SetOpcode(Opcode::kFusion);
  op.Set(KeyOf<int64_t>(Field::kFusionKind),
         ReadCase(op, Field::kFusionKind, "", name));
}

void ReadCall(OpImport& op) {
  if (const Attr kind = op.Find(kFusionKind)) SetFusionKind(op, kind->text);
  EmitCall(op);
}

void ReadFusion(OpImport& op) {
  SetFusionKind(op, op.Get("fusion_kind", AttrKind::kDialect)->text);
  ReadAliases(op);
  op.Emit();
}

// HLO has what a composite says among its hints.
void ReadComposite(OpImport& op) {
  if (!op.hints().Find(kCompositeName)) {
    const Attr said = op.Find("composite_attributes", AttrKind::kDictionary);
    op.SetHint(kCompositeName, op.String("name"));
    op.SetHint(kCompositeVersion, absl::StrCat(op.Int("version", 0)));
    op.SetHint(kCompositeAttributes,
               said != nullptr ? op.Check(op.importer().Printed(said)) : "{}");
  }
  op.Set(field::kIsComposite, true);
  EmitCall(op);
}

// `attribute` names the callee.
absl::Status WriteCallOf(OpExport& op, std::string_view attribute) {
  op.Set(attribute, op.exporter().Function(op.hlo()->callee()));
  op.CarryIfSet(Field::kOutputToOperandAliasing);
  return op.DefineLeaves(
      ResultsOf(op.Create(op.AllOperandLeaves(), op.LeafTypes(op.shape()))));
}

absl::Status WriteComposite(OpExport& op) {
  const AttributeSet hints = op.hlo()->attributes();
  const std::optional<std::string_view> name = hints.Find(kCompositeName);
  if (!name) return NoForm("a composite without a ", kCompositeName);
  int32_t version = 0;
  if (!absl::SimpleAtoi(hints.Find(kCompositeVersion).value_or("0"), &version))
    return NoForm("a ", kCompositeVersion, " that is not an integer");
  HLOPIPE_ASSIGN_OR_RETURN(
      const Attr attributes,
      ParseDictionary(op, hints.Find(kCompositeAttributes).value_or(""),
                      kCompositeAttributes));
  op.SetOp("stablehlo.composite");
  op.SetString("name", *name);
  op.Set("version", op.make().Int32(version));
  op.Set("composite_attributes", attributes);
  return WriteCallOf(op, "decomposition");
}

absl::Status WriteCall(OpExport& op) {
  return op.Get(field::kIsComposite) ? WriteComposite(op)
                                     : WriteCallOf(op, "callee");
}

// Not `mhlo.fusion`: a fusion suits the backend and the layouts that it was
// made for, and a call means the same to all.
absl::Status WriteFusion(OpExport& op) {
  op.SetString(kFusionKind,
               Info(Field::kFusionKind)
                   .enum_names[op.Get(KeyOf<int64_t>(Field::kFusionKind))]);
  return WriteCallOf(op, "callee");
}

// --- Custom calls that stand for something else.

// A sort, of which it keeps as much as its results hold. That is exact, and so
// meets any recall target.
void ReadApproxTopK(OpImport& op) {
  const XlaOpList all = op.Operands();
  const XlaOps arrays = XlaOps(all).first(all.size() / 2);
  const int64_t dimension = op.Int("reduction_dim");
  op.Set(field::kDimensions, {dimension});
  const XlaOp sorted = op.Add(arrays, {});
  XlaOpList results;
  for (int64_t i = 0; i < std::ssize(arrays) && op.ok(); ++i) {
    const XlaOp array =
        arrays.size() == 1 ? sorted : op.plumbing().Element(sorted, i);
    const Shape result = op.ResultShape(i);
    const int64_t size = dimension < result.rank() ? result.dim(dimension) : 0;
    results.push_back(
        SliceInDim(array, 0, size == kUnboundedSize ? op.Int("top_k") : size, 1,
                   dimension));
  }
  op.DefineEach(results);
}

// Returns whether the custom call is one of those. `config` is null unless it
// is typed.
bool ReadKnownTarget(OpImport& op, std::string_view target, Attr config) {
  static constexpr Form kElided = {Opcode::kConstant};
  static constexpr Form kApproxTopK = {Opcode::kSort, "", {}, ReadApproxTopK};
  const Form* form = nullptr;
  if (target == kElidedConstant) {
    form = &kElided;
  } else if (target == "ApproxTopK" && config != nullptr) {
    form = &kApproxTopK;
  } else if (target == kRaggedAllToAllTarget && config != nullptr) {
    form = FormToRead(target);
  } else if (target.starts_with("mhlo.")) {
    // That is how a portable artifact holds an op of MHLO.
    config = op.Find("mhlo.attributes", AttrKind::kDictionary);
    if (config != nullptr) form = FormToRead(target);
  }
  if (form == nullptr || form->plan != PlanRegions) return false;
  op.ReadAs(*form, config != nullptr ? config->fields : mir::NamedAttributes());
  return true;
}

// --- Other custom calls.

constexpr std::string_view kTarget = "call_target_name";
constexpr std::string_view kCallees = "called_computations";
constexpr std::string_view kSchedule = "custom_call_schedule";
constexpr std::string_view kSchedulePrefix = "SCHEDULE_";
constexpr std::string_view kLiteral = "mhlo.literal";

void PlanCustomCall(OpImport& op) {
  for (const Attr symbol : op.Items(kCallees)) op.PlanFunction(symbol);
}

// JAX and jax2tf have a typed config under other names, beside an empty string.
Attr TypedConfig(const OpImport& op) {
  const Attr config = op.Find(kBackendConfig);
  if (config != nullptr && config->kind == AttrKind::kDictionary) return config;
  const Attr beside = op.Find("mhlo.backend_config", AttrKind::kDictionary);
  return beside != nullptr
             ? beside
             : op.Find("tf.backend_config", AttrKind::kDictionary);
}

// Returns the shape of the result, with its layouts.
Shape ReadLayouts(OpImport& op) {
  Shape shape = op.shape();
  const Attr orders = op.Find("operand_layouts", AttrKind::kArray);
  if (orders == nullptr) return shape;
  const Shape operands =
      Shape::Tuple(op.context(), op.OperandShapes()).WithDefaultLayout();
  op.Set(field::kOperandLayoutConstraints, WithOrder(op, operands, orders));
  if (op.carried_shape()) return shape;
  const auto apply = [&](std::string_view name, auto with) {
    const Attr list = op.Find(name, AttrKind::kArray);
    if (list != nullptr && !list->items.empty())
      shape = with(op, shape, shape.is_tuple() ? list : list->items[0]);
  };
  apply("result_layouts", WithOrder);
  apply("result_tilings", WithTiles);
  return shape;
}

void ReadCustomCall(OpImport& op) {
  const std::string_view target = op.String(kTarget);
  const Attr config = TypedConfig(op);
  if (ReadKnownTarget(op, target, config)) return;
  op.Set(field::kCustomCallTarget, target);
  op.Set(field::kHasSideEffect, op.Flag("has_side_effect"));
  op.Set(field::kApiVersion,
         config != nullptr ? kTypedFfi : op.Int("api_version", 1));
  if (config != nullptr)
    op.Set(field::kBackendConfig, op.Check(op.importer().Printed(config)));
  if (const Attr schedule = op.Find(kSchedule, AttrKind::kDialect))
    op.Set(field::kSchedule,
           ReadCase(op, Field::kSchedule, kSchedulePrefix, schedule->text));
  if (const Attr literal = op.Find(kLiteral, AttrKind::kElements);
      literal != nullptr && literal->literal != nullptr)
    op.Set(field::kLiteral, op.context().InternLiteral(*literal->literal));
  if (IsPinning(target))
    op.Set(field::kOutputToOperandAliasing,
           op.context().InternRecord(OperandAliasing{{OperandAlias()}}));
  ReadAliases(op);
  const Shape shape = ReadLayouts(op);
  const XlaOp call = op.Add(op.Operands(), shape);
  if (op.ok()) op.importer().module().SetShape(call.instruction(), shape);
  op.Define(call);
}

bool IsNested(Shape shape) {
  return shape.is_tuple() &&
         absl::c_any_of(shape.elements(),
                        [](Shape element) { return element.is_tuple(); });
}

absl::Status WriteLayouts(OpExport& op) {
  const Shape operands = op.Get(field::kOperandLayoutConstraints);
  if (!operands) return absl::OkStatus();
  if (IsNested(operands) || IsNested(op.shape()))
    return NoForm("layout constraints on nested tuples");
  op.Set("operand_layouts", op.make().Layouts(operands));
  op.Set("result_layouts", op.make().Layouts(op.shape()));
  if (absl::c_any_of(operands.elements(), [](Shape operand) {
        return operand.layout().details != nullptr || !operand.is_array();
      }))
    op.Carry(Field::kOperandLayoutConstraints);
  return absl::OkStatus();
}

absl::Status WriteLiteral(OpExport& op) {
  const Literal* literal = op.Get(field::kLiteral);
  if (literal == nullptr) return absl::OkStatus();
  const Shape shape = literal->GetShape(op.shape().context());
  if (!shape.is_array() || op.TypeOf(shape) == nullptr)
    return NoForm("its literal of ", shape);
  op.Set(kLiteral, op.make().Elements(*literal));
  return absl::OkStatus();
}

absl::Status WriteTypedConfig(OpExport& op) {
  const std::string_view text = op.Get(field::kBackendConfig);
  HLOPIPE_ASSIGN_OR_RETURN(
      const Attr config, ParseDictionary(op, text, "the typed backend_config"));
  op.Set(kBackendConfig, config);
  HLOPIPE_ASSIGN_OR_RETURN(const std::string printed,
                           mir::PrintAttributeText(config));
  if (printed != text) op.Carry(Field::kBackendConfig);
  return absl::OkStatus();
}

absl::Status WriteCustomCall(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(
      op.Refuse({Field::kWindow, Field::kDimLabels, Field::kFeatureGroupCount,
                 Field::kBatchGroupCount, Field::kOperandPrecision,
                 Field::kPaddingType}));
  const std::string_view target = op.Get(field::kCustomCallTarget);
  if (target == kElidedConstant || target == "ApproxTopK" ||
      target == kRaggedAllToAllTarget)
    op.StandIn();
  op.SetString(kTarget, target);
  if (op.Has(Field::kHasSideEffect))
    op.Set("has_side_effect", op.make().Bool(true));
  if (op.Has(Field::kApiVersion))
    op.Set("api_version", op.make().Int32(op.Get(field::kApiVersion)));
  if (op.Has(Field::kSchedule)) {
    const std::string_view name =
        Info(Field::kSchedule).enum_names[op.Get(field::kSchedule)];
    op.SetOp("mhlo.custom_call");
    op.Set(kSchedule, op.make().Enum(op.op(), kSchedule,
                                     absl::StripPrefix(name, kSchedulePrefix)));
  }
  if (op.Get(field::kApiVersion) == kTypedFfi)
    HLOPIPE_RETURN_IF_ERROR(WriteTypedConfig(op));
  HLOPIPE_RETURN_IF_ERROR(WriteLayouts(op));
  HLOPIPE_RETURN_IF_ERROR(WriteAliases(op));
  HLOPIPE_RETURN_IF_ERROR(WriteLiteral(op));
  std::vector<Attr> callees;
  for (const Computation* callee : op.hlo()->callees())
    callees.push_back(op.exporter().Function(callee, Tuples::kWhole));
  if (!callees.empty()) op.Set(kCallees, op.make().Array(callees));
  // The target must get the tuples that it expects. XLA makes a flat one of
  // several results.
  if (op.shape().elements().size() < 2 || IsNested(op.shape()))
    return op.EmitWhole();
  return op.DefineLeaves(
      ResultsOf(op.Create(op.AllOperands(), op.LeafTypes(op.shape()))));
}

using enum Opcode;

// clang-format off
constexpr Form kForms[] = {
    {kCall, "func.call", {}, ReadCall, WriteCall, PlanCall},
    {kCall, "stablehlo.composite", {}, ReadComposite, nullptr, PlanComposite},
    {kCustomCall, "stablehlo.custom_call", {}, ReadCustomCall, WriteCustomCall,
     PlanCustomCall},
    {kFusion, "func.call", {}, nullptr, WriteFusion},
    {kFusion, "mhlo.fusion", {}, ReadFusion, nullptr},
};
// clang-format on

}  // namespace

absl::Span<const Form> CallForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
