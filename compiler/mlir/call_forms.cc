// Calls of every kind: plain ones, fusions, composites and custom calls.

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/exporter.h"
#include "compiler/mlir/forms.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "llvm/ADT/SmallVector.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr int64_t kTypedFfi = 4;  // Of field::kApiVersion.

absl::Status SetDictionary(Translation& t, std::string_view name,
                           std::string_view text, std::string_view what) {
  const absl::StatusOr<mlir::DictionaryAttr> dictionary =
      ParseDictionary(t.builder(), text);
  if (!dictionary.ok())
    return WithContext(dictionary.status(),
                       absl::StrCat(what, " is not an MLIR dictionary"));
  t.Set(name, *dictionary);
  return absl::OkStatus();
}

// `attribute` names the callee.
absl::Status EmitCallOp(Translation& t, std::string_view attribute) {
  t.Set(attribute, t.exporter().Function(t.hlo()->callee()));
  return t.DefineLeaves(
      t.Create(t.AllOperandLeaves(), t.exporter().types().OfLeaves(t.shape()))
          ->getResults());
}

absl::Status EmitComposite(Translation& t) {
  const AttributeSet hints = t.hlo()->attributes();
  const std::optional<std::string_view> name = hints.Find("composite.name");
  if (!name) return NoForm("a composite without a composite.name");
  int32_t version = 0;
  if (!absl::SimpleAtoi(hints.Find("composite.version").value_or("0"),
                        &version))
    return NoForm("a composite.version that is not an integer");
  t.SetOp("stablehlo.composite");
  t.SetString("name", *name);
  t.Set("version", t.builder().getI32IntegerAttr(version));
  HLOPIPE_RETURN_IF_ERROR(SetDictionary(
      t, "composite_attributes",
      hints.Find("composite.attributes").value_or(""), "composite.attributes"));
  return EmitCallOp(t, "decomposition");
}

absl::Status EmitCall(Translation& t) {
  return t.Get(field::kIsComposite) ? EmitComposite(t)
                                    : EmitCallOp(t, "callee");
}

// Not `mhlo.fusion`: a fusion suits the backend and the layouts that it was
// made for, and a call means the same to all.
absl::Status EmitFusion(Translation& t) {
  t.SetString("hlopipe.fusion_kind",
              Info(Field::kFusionKind)
                  .enum_names[t.Get(KeyOf<int64_t>(Field::kFusionKind))]);
  return EmitCallOp(t, "callee");
}

// --- Custom calls.

bool IsNested(Shape shape) {
  return shape.is_tuple() &&
         absl::c_any_of(shape.elements(),
                        [](Shape element) { return element.is_tuple(); });
}

absl::Status SetLayouts(Translation& t) {
  const Shape operands = t.Get(field::kOperandLayoutConstraints);
  if (!operands) return absl::OkStatus();
  if (IsNested(operands) || IsNested(t.shape()))
    return NoForm("layout constraints on nested tuples");
  t.Set("operand_layouts", LayoutsAttr(t.builder(), operands));
  t.Set("result_layouts", LayoutsAttr(t.builder(), t.shape()));
  return absl::OkStatus();
}

// Null if `index` leads nowhere.
Shape PartAt(Shape shape, Dims index) {
  for (const int64_t i : index) {
    if (!shape.is_tuple() || i < 0 || i >= shape.elements().size()) return {};
    shape = shape.element(i);
  }
  return shape;
}

absl::Status CheckAlias(Translation& t, const OperandAlias& alias) {
  const auto operands = t.hlo()->operands();
  if (alias.operand < 0 || alias.operand >= operands.size())
    return InvalidArgument("an alias names operand ", alias.operand,
                           ", which does not exist");
  const Shape input =
      PartAt(operands[alias.operand]->shape(), alias.operand_index);
  const Shape output = PartAt(t.shape(), alias.output_index);
  if (!input || !output)
    return InvalidArgument(
        "an alias leads to no part of ",
        input ? t.shape() : operands[alias.operand]->shape());
  if (t.TypeOf(input) != t.TypeOf(output))
    return NoForm("an alias between ", input, " and ", output);
  return absl::OkStatus();
}

absl::Status SetAliases(Translation& t, std::string_view dialect) {
  // These turn arrays into buffers and back, and imply their alias.
  const std::string_view target = t.Get(field::kCustomCallTarget);
  if (target == "Pin" || target == "Unpin") return absl::OkStatus();
  const OperandAliasing& aliasing =
      OrDefault(t.Get(field::kOutputToOperandAliasing));
  llvm::SmallVector<mlir::Attribute> aliases;
  for (const OperandAlias& entry : aliasing.entries) {
    HLOPIPE_RETURN_IF_ERROR(CheckAlias(t, entry));
    aliases.push_back(DialectAttr(
        t.builder(), dialect,
        absl::StrCat("output_operand_alias<output_tuple_indices = [",
                     absl::StrJoin(entry.output_index, ", "),
                     "], operand_index = ", entry.operand,
                     ", operand_tuple_indices = [",
                     absl::StrJoin(entry.operand_index, ", "), "]>")));
  }
  if (!aliases.empty())
    t.Set("output_operand_aliases", t.builder().getArrayAttr(aliases));
  return absl::OkStatus();
}

absl::Status SetLiteral(Translation& t) {
  const Literal* literal = t.Get(field::kLiteral);
  if (literal == nullptr) return absl::OkStatus();
  const Shape shape = literal->GetShape(t.shape().context());
  if (!shape.is_array() || !t.TypeOf(shape) || !IsPortable(*literal))
    return NoForm("its literal of ", shape);
  t.Set("mhlo.literal", LiteralAttr(t.builder(), *literal));
  return absl::OkStatus();
}

void SetCalledComputations(Translation& t) {
  llvm::SmallVector<mlir::Attribute> callees;
  for (const Computation* callee : t.hlo()->callees())
    callees.push_back(t.exporter().Function(callee, Tuples::kWhole));
  if (!callees.empty())
    t.Set("called_computations", t.builder().getArrayAttr(callees));
}

absl::Status EmitCustomCall(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(
      t.Refuse({Field::kWindow, Field::kDimLabels, Field::kFeatureGroupCount,
                Field::kBatchGroupCount, Field::kOperandPrecision,
                Field::kPaddingType}));
  const bool is_scheduled = t.Has(Field::kSchedule);
  if (is_scheduled) {
    const std::string_view schedule =
        Info(Field::kSchedule).enum_names[t.Get(field::kSchedule)];
    t.SetOp("mhlo.custom_call");
    t.SetDialectAttr("custom_call_schedule",
                     absl::StrCat("custom_call_schedule ",
                                  absl::StripPrefix(schedule, "SCHEDULE_")));
  }
  if (t.Get(field::kApiVersion) == kTypedFfi)
    HLOPIPE_RETURN_IF_ERROR(SetDictionary(t, "backend_config",
                                          t.Get(field::kBackendConfig),
                                          "the typed backend_config"));
  HLOPIPE_RETURN_IF_ERROR(SetLayouts(t));
  HLOPIPE_RETURN_IF_ERROR(SetAliases(t, is_scheduled ? "mhlo" : "stablehlo"));
  HLOPIPE_RETURN_IF_ERROR(SetLiteral(t));
  SetCalledComputations(t);
  // The target must get the tuples that it expects. XLA makes a flat one of
  // several results.
  if (t.shape().elements().size() < 2 || IsNested(t.shape()))
    return t.DefineWhole(
        t.Create(t.AllOperands(), t.TypeOf(t.shape()))->getResult(0));
  return t.DefineLeaves(
      t.Create(t.AllOperands(), t.exporter().types().OfLeaves(t.shape()))
          ->getResults());
}

using enum Opcode;

constexpr Form kForms[] = {
    {kCall, "func.call", EmitCall},
    {kCustomCall,
     "stablehlo.custom_call",
     EmitCustomCall,
     {{"call_target_name", Field::kCustomCallTarget},
      {"has_side_effect", Field::kHasSideEffect},
      {"api_version", Field::kApiVersion, CopiedField::kI32}}},
    {kFusion, "func.call", EmitFusion},
};

}  // namespace

absl::Span<const Form> CallForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
