#include "hlo/stablehlo/forms.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr absl::Span<const Form> (*kFamilies[])() = {
    CallForms,        CollectiveForms, ControlForms,      DataForms,
    ElementwiseForms, MathForms,       ProductForms,      TransferForms,
    ChloForms,        DynamicForms,    QuantizationForms, ShapeForms,
    ShardyForms};

const Form* FindReader(std::string_view op) {
  for (const auto family : kFamilies) {
    for (const Form& form : family()) {
      if (form.op == op && form.read != nullptr) return &form;
    }
  }
  return nullptr;
}

// MLIR has the names of HLO, in capitals and without this prefix.
std::string_view CaseName(Field field, size_t value) {
  return absl::StripPrefix(Info(field).enum_names[value], "rng_");
}

int64_t ReadCase(const AttributeReader& from, const FieldAttribute& mapped) {
  const std::string_view name = from.Get(mapped.name, AttrKind::kDialect)->text;
  for (size_t i = 0; i < Info(mapped.field).enum_names.size(); ++i) {
    if (absl::EqualsIgnoreCase(name, CaseName(mapped.field, i)))
      return static_cast<int64_t>(i);
  }
  from.Refuse("'", mapped.name, "' has the unknown value '", name, "'");
  return 0;
}

void ReadField(OpImport& op, const AttributeReader& from,
               const FieldAttribute& mapped) {
  const auto [name, field, spelling, mnemonic, members] = mapped;
  if (!members.empty()) {
    const AttributeReader group = from.Nested(name);
    for (const FieldAttribute& member : members) {
      if (group.Find(member.name) != nullptr) ReadField(op, group, member);
    }
    return;
  }
  switch (Info(field).kind) {
    case FieldKind::kBool:
      return op.Set(KeyOf<bool>(field),
                    from.Flag(name, Info(field).default_value != 0));
    case FieldKind::kFloat:
      return op.Set(KeyOf<float>(field),
                    static_cast<float>(from.Get(name, AttrKind::kFloat)->real));
    case FieldKind::kString:
      return op.Set(KeyOf<std::string_view>(field), from.String(name, ""));
    case FieldKind::kEnum:
      return op.Set(KeyOf<int64_t>(field), ReadCase(from, mapped));
    case FieldKind::kIntPairs:
    case FieldKind::kInts:
      if (spelling == FieldAttribute::kOnlyItem)
        return op.Set(KeyOf<Dims>(field), {from.Int(name)});
      return op.Set(KeyOf<Dims>(field), from.Ints(name));
    default:
      return op.Set(KeyOf<int64_t>(field), from.Int(name));
  }
}

Attr WriteField(OpExport& op, const FieldAttribute& mapped, Properties values);

Attr WriteGroup(OpExport& op, const FieldAttribute& group, Properties values) {
  absl::InlinedVector<mir::NamedAttribute, 8> fields;
  for (const FieldAttribute& member : group.members) {
    if (values.Has(member.field) ||
        Info(member.field).kind != FieldKind::kInts || !member.members.empty())
      fields.push_back({member.name, WriteField(op, member, values)});
  }
  return op.make().Struct(op.op(), group.mnemonic, fields);
}

// Null for a flag that is not there.
Attr WriteField(OpExport& op, const FieldAttribute& mapped, Properties values) {
  const auto [name, field, spelling, mnemonic, members] = mapped;
  if (!members.empty()) return WriteGroup(op, mapped, values);
  AttributeWriter& make = op.make();
  switch (Info(field).kind) {
    case FieldKind::kBool:
      if (spelling == FieldAttribute::kUnit)
        return values.Has(field) ? make.Unit() : nullptr;
      return make.Bool(values.Get(KeyOf<bool>(field)));
    case FieldKind::kFloat:
      return make.Float(values.Get(KeyOf<float>(field)), ElementType::kF32);
    case FieldKind::kString:
      return make.String(values.Get(KeyOf<std::string_view>(field)));
    case FieldKind::kEnum:
      return make.Enum(op.op(), mnemonic,
                       absl::AsciiStrToUpper(
                           CaseName(field, values.Get(KeyOf<int64_t>(field)))));
    case FieldKind::kIntPairs:
      return make.Matrix(values.Get(KeyOf<Dims>(field)), 2);
    case FieldKind::kInts:
      if (spelling == FieldAttribute::kOnlyItem)
        return make.Int(values.Get(KeyOf<Dims>(field))[0]);
      return make.Ints(values.Get(KeyOf<Dims>(field)));
    default:
      const int64_t value = values.Get(KeyOf<int64_t>(field));
      if (spelling != FieldAttribute::kI32) return make.Int(value);
      const Attr narrow = make.Int32(value);
      if (narrow->integer != value) op.Carry(field);
      return narrow;
  }
}

}  // namespace

const Form* FormToRead(std::string_view op) {
  const Form* form = FindReader(op);
  if (form != nullptr || !absl::ConsumePrefix(&op, "mhlo.")) return form;
  form = FindReader(absl::StrCat("stablehlo.", op));
  return form != nullptr ? form : FindReader(absl::StrCat("chlo.", op));
}

const Form* FormToWrite(Opcode opcode) {
  static const auto kByOpcode = [] {
    std::array<const Form*, kNumOpcodes> table = {};
    for (const auto family : kFamilies) {
      for (const Form& form : family()) {
        if (form.write != nullptr) table[static_cast<int>(form.opcode)] = &form;
      }
    }
    return table;
  }();
  return kByOpcode[static_cast<int>(opcode)];
}

void ReadFields(OpImport& op, absl::Span<const FieldAttribute> fields) {
  for (const FieldAttribute& mapped : fields) {
    if (mapped.name.empty()) break;
    ReadField(op, op, mapped);
  }
}

void WriteFields(OpExport& op, absl::Span<const FieldAttribute> fields) {
  WriteFields(op, fields, op.hlo()->properties());
}

void WriteFields(OpExport& op, absl::Span<const FieldAttribute> fields,
                 Properties values) {
  for (const FieldAttribute& mapped : fields) {
    if (mapped.name.empty()) break;
    op.Set(mapped.name, WriteField(op, mapped, values));
  }
}

void ReadOp(OpImport& op) { op.Emit(); }

absl::Status WriteOp(OpExport& op) { return op.Emit(); }

void PlanRegions(OpImport& op) {
  for (size_t i = 0; i < op.op().regions.size(); ++i) op.PlanRegion(i);
}

}  // namespace hlopipe::stablehlo_internal
