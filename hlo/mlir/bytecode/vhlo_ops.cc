#include "hlo/mlir/bytecode/vhlo_ops.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/bytecode/records.h"
#include "hlo/mlir/bytecode/vhlo_table.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {
namespace {

using Kind = Attribute::Kind;

bool Has(VersionedOp versioned, const VhloAttribute& attribute) {
  return attribute.since <= versioned.version &&
         versioned.version <= attribute.until;
}

// Null unless `value` is a tensor whose elements are known.
const Literal* LiteralOf(const Attribute& value) {
  return value.kind == Kind::kElements ? value.literal : nullptr;
}

bool IsEmpty(const Attribute* value) {
  if (value == nullptr) return true;
  if (const Literal* literal = LiteralOf(*value))
    return literal->element_count() == 0;
  return (value->kind == Kind::kString && value->text.empty()) ||
         (value->kind == Kind::kArray && value->items.empty()) ||
         (value->kind == Kind::kDictionary && value->fields.empty());
}

// MLIR stores a tensor whose elements are equal as a splat.
bool IsAll(const Attribute& value, int64_t number) {
  if (const Literal* literal = LiteralOf(value))
    return literal->is_splat() && literal->GetInt() == number;
  return value.kind == Kind::kInteger && value.integer == number;
}

bool IsFirstCase(const Attribute* value) {
  if (value->name == "stablehlo.result_accuracy" && value->fields.size() == 1)
    value = value->fields[0].value;
  return value->kind == Kind::kDialect &&
         (value->text == "DEFAULT" || value->text == "NOTYPE");
}

// Upgrades the attributes of one op.
class Upgrader {
 public:
  Upgrader(Decoder& decoder, Cursor& in, NamedAttributes old)
      : decoder_(decoder), in_(in), old_(old) {}

  bool IsDefault(const Attribute& value, Default absent_if) {
    switch (absent_if) {
      case Default::kNone:
        return false;
      case Default::kEmpty:
        return IsEmpty(&value);
      case Default::kZero:
        return IsAll(value, 0);
      case Default::kOne:
        return IsAll(value, 1);
      case Default::kMinusOne:
        return IsAll(value, -1);
      case Default::kFirstCase:
        if (value.kind != Kind::kArray) return IsFirstCase(&value);
        return in_.Spend(value.items.size()) &&
               std::ranges::all_of(value.items, IsFirstCase);
      case Default::kNoLayoutsAtAll:
        return IsEmpty(Find(old_, "operand_layouts")) &&
               IsEmpty(Find(old_, "result_layouts"));
      case Default::kAny:
        return true;
    }
    return false;
  }

  NamedAttribute Convert(const NamedAttribute& old, Form form) {
    switch (form) {
      case Form::kIntegers:
        return {old.name, Integers(old)};
      case Form::kUnit:
        Expect(old, Kind::kInteger);
        return {old.name, decoder_.unit()};
      case Form::kSymbol:
        return {old.name, Symbol(old)};
      case Form::kSymbols:
        return {old.name, Symbols(old)};
      case Form::kChannel:
        return {"channel_handle", Channel(old)};
      default:
        return old;
    }
  }

  // Null if the op has no such attribute.
  const Attribute* Gather(const Record& record) {
    absl::InlinedVector<NamedAttribute, 9> fields;
    for (const Field& field : record.fields) {
      NamedAttribute old = {field.name, Find(old_, field.name)};
      // Only what a later version of the op brought can be missing.
      if (old.value == nullptr && field.is_sparse) continue;
      if (old.value == nullptr ||
          (old.value->kind == Kind::kType && old.value->type->name == "none"))
        return nullptr;
      if (field.encoding == Encoding::kIntegers) {
        old.value = Integers(old);
      } else {
        Expect(old, field.encoding == Encoding::kType ? Kind::kType
                                                      : Kind::kInteger);
      }
      if (IsShown(field, old.value)) fields.push_back(old);
    }
    return decoder_.Record(record.name, fields);
  }

 private:
  void Refuse(const NamedAttribute& old) {
    in_.Fail("the attribute ", old.name, " is of a wrong kind");
  }

  const Attribute* Expect(const NamedAttribute& old, Kind kind) {
    if (old.value->kind != kind) Refuse(old);
    return old.value;
  }

  const Attribute* Integers(const NamedAttribute& old) {
    const Literal* literal = LiteralOf(*old.value);
    if (literal == nullptr || (literal->type() != ElementType::kS64 &&
                               literal->type() != ElementType::kPred)) {
      Refuse(old);
      return decoder_.unit();
    }
    if (!in_.Spend(literal->element_count())) return decoder_.unit();
    const auto values =
        decoder_.tree().NewArray<int64_t>(literal->element_count());
    for (int64_t i = 0; i < literal->element_count(); ++i)
      values[i] = literal->GetInt(i);
    return decoder_.Integers(values, old.value->type->parts[0]);
  }

  const Attribute* Symbol(const NamedAttribute& old) {
    return decoder_.Text(Kind::kSymbol, Expect(old, Kind::kString)->text);
  }

  const Attribute* Symbols(const NamedAttribute& old) {
    const auto names = Expect(old, Kind::kArray)->items;
    if (!in_.Spend(names.size())) return decoder_.unit();
    const auto symbols =
        decoder_.tree().NewArray<const Attribute*>(names.size());
    for (size_t i = 0; i < names.size(); ++i)
      symbols[i] = Symbol({old.name, names[i]});
    return decoder_.Array(symbols);
  }

  const Attribute* Channel(const NamedAttribute& id) {
    NamedAttribute type = {"channel_type", Find(old_, "channel_type")};
    if (type.value == nullptr) type.value = decoder_.Integer(0, decoder_.i64());
    return decoder_.Record("stablehlo.channel_handle",
                           {{"handle", Expect(id, Kind::kInteger)},
                            {"type", Expect(type, Kind::kInteger)}});
  }

  Decoder& decoder_;
  Cursor& in_;
  const NamedAttributes old_;
};

}  // namespace

VersionedOp FindVersionedOp(std::string_view name) {
  const size_t suffix = name.rfind("_v");
  int version = 0;
  if (suffix == std::string_view::npos ||
      !absl::SimpleAtoi(name.substr(suffix + 2), &version))
    return {};
  const VhloOp* op = FindVhloOp(name.substr(0, suffix));
  if (op == nullptr || version < 1 || version > op->last_version) return {};
  return {op, version};
}

std::string UpgradedName(VersionedOp versioned) {
  const std::string_view name = versioned.op->name;
  return absl::StrCat(name == "func" || name == "call" ? "func." : "stablehlo.",
                      name);
}

void DecodeVersionedProperties(Decoder& decoder, VersionedOp versioned,
                               Cursor& in,
                               std::vector<NamedAttribute>& attributes) {
  for (const VhloAttribute& attribute : versioned.op->attributes) {
    if (Has(versioned, attribute))
      attributes.push_back({attribute.name, decoder.ReadAttribute(in)});
  }
}

void UpgradeAttributes(Decoder& decoder, VersionedOp versioned, Cursor& in,
                       std::vector<NamedAttribute>& attributes) {
  const auto& rules = versioned.op->attributes;
  if (rules.size() == 0) return;
  const absl::InlinedVector<NamedAttribute, 24> old(attributes.begin(),
                                                    attributes.end());
  Upgrader upgrader(decoder, in, old);
  std::erase_if(attributes, [&](const NamedAttribute& attribute) {
    return std::ranges::any_of(rules, [&](const VhloAttribute& rule) {
      return rule.name == attribute.name && Has(versioned, rule);
    });
  });
  for (const VhloAttribute& rule : rules) {
    if (!Has(versioned, rule)) continue;
    const Attribute* value = Find(old, rule.name);
    if (value == nullptr)
      return in.Fail("the attribute ", rule.name, " is missing");
    if (rule.form != Form::kGathered &&
        !upgrader.IsDefault(*value, rule.absent_if))
      attributes.push_back(upgrader.Convert({rule.name, value}, rule.form));
  }
  for (const auto& [name, record] : versioned.op->gatherings) {
    if (const Attribute* value = upgrader.Gather(*FindStablehloRecord(record)))
      attributes.push_back({name, value});
  }
}

}  // namespace hlopipe::mir::bytecode
