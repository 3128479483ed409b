// The attributes of dialects, and the values in formats.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/base/casts.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/attribute_reader.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/elements_reader.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

using Kind = Attribute::Kind;
using enum ElementType;

// `#dialect.mnemonic...` and `#dialect<mnemonic...>` are the same.
const Attribute* AttributeReader::ReadDialectAttribute() {
  if (!scanner_.ok()) return unit_;
  const std::string_view name = ReadSigilAndName().substr(1);
  const char* const after_name = scanner_.position();
  if (name == "stablehlo.bounds") {
    DimVector bounds;
    scanner_.Expect('<');
    scanner_.List('>', [&] {
      bounds.push_back(scanner_.Try('?') ? kDynamic : scanner_.Integer());
    });
    const NamedAttribute field{"bounds", NewIntegers(bounds, kS64)};
    return tree_.NewAttribute(
        {.kind = Kind::kDialect,
         .name = "stablehlo.type_extensions",
         .fields = tree_.Keep<NamedAttribute>({&field, 1})});
  }
  if (const AttributeFormat* format = FindAttributeFormat(name))
    return ReadFormatted(*format);
  if (DialectOf(name) == name && scanner_.Try('<')) {
    const bool is_quoted = scanner_.Try('"');  // As MLIR once wrote it.
    if (const AttributeFormat* format =
            FindAttributeFormat(absl::StrCat(name, ".", scanner_.TryWord()))) {
      const Attribute* attribute = ReadFormatted(*format);
      if (is_quoted) scanner_.Expect('"');
      scanner_.Expect('>');
      return attribute;
    }
    scanner_.MoveTo(after_name);
  }
  if (!StartsWord(name[0]) || StartsOpaqueAttribute(name))
    scanner_.Refuse(name.data(), "this is not the name of a dialect");
  return NewOpaque(
      name, scanner_.Adjacent('<') ? scanner_.Bracketed() : std::string_view());
}

const Attribute* AttributeReader::ReadFormatted(const AttributeFormat& format) {
  const Level level(*this);
  FieldList fields;
  std::string_view text;
  if (format.is_named()) {
    ReadNamedFields(format.steps, fields);
  } else {
    ReadFields(format.steps, fields, text);
  }
  if (format.is_sparse()) {
    absl::erase_if(fields, [](NamedAttribute field) {
      return IsZeroOrEmpty(field.value);
    });
  }
  return tree_.NewAttribute({.kind = Kind::kDialect,
                             .name = format.name,
                             .text = text,
                             .fields = tree_.Keep<NamedAttribute>(fields)});
}

bool AttributeReader::EnterGroup(Steps& group) {
  if (group[0].directive == Directive::kLiteral && group[0].text == " ")
    group.remove_prefix(1);
  const Step& first = group[0];
  if (first.directive == Directive::kOperands) return scanner_.Peek() == '%';
  if (first.directive == Directive::kValue) {
    return first.spelling == Spelling::kName ? scanner_.Peek() == '@'
                                             : StartsWord(scanner_.Peek());
  }
  group.remove_prefix(1);
  return scanner_.Try(first.text);
}

void AttributeReader::ReadFields(Steps steps, FieldList& fields,
                                 std::string_view& text) {
  for (size_t i = 0; i < steps.size(); i += 1 + steps[i].group_size) {
    const Step& step = steps[i];
    switch (step.directive) {
      case Directive::kGroup:
        if (Steps group = steps.subspan(i + 1, step.group_size);
            EnterGroup(group)) {
          ReadFields(group, fields, text);
        }
        break;
      case Directive::kValue:
        if (step.is_repeat && Find(fields, step.text) != nullptr)
          scanner_.Refuse(scanner_.Mark(), "'", step.text,
                          "' is given twice here");
        fields.push_back({step.text, ReadValue(step)});
        break;
      case Directive::kCase:
        text = scanner_.Word("a keyword");
        break;
      case Directive::kConvLayouts:
        ReadConvLayouts(fields);
        break;
      case Directive::kDimensionSharding:
        ReadDimensionSharding(fields);
        break;
      default:
        scanner_.Expect(step.text);
    }
  }
}

void AttributeReader::ReadNamedFields(Steps steps, FieldList& fields) {
  scanner_.Expect('<');
  while (scanner_.ok() && !scanner_.Try('>')) {
    const std::string_view name = scanner_.Word("a field's name");
    const auto* step =
        absl::c_find_if(steps, [&](const Step& s) { return s.text == name; });
    if (step == steps.end()) {
      return scanner_.Refuse(name.data(), "expected one of ",
                             absl::StrJoin(steps, ", ", [](auto* out, auto& s) {
                               out->append(s.text);
                             }));
    }
    if (Find(fields, name) != nullptr)
      return scanner_.Refuse(name.data(), "'", name, "' is given twice here");
    scanner_.Expect('=');
    fields.push_back({step->text, ReadValue(*step)});
    if (!scanner_.Try(',')) return scanner_.Expect('>');
  }
}

void AttributeReader::ReadConvLayouts(FieldList& fields) {
  if (scanner_.Try("raw")) {
    while (StartsWord(scanner_.Peek())) {
      const std::string_view name = scanner_.TryWord();
      const auto has_it = [&](const ConvLayout& layout) {
        return name == layout.spatial ||
               absl::c_linear_search(layout.lettered, name);
      };
      if (absl::c_none_of(kConvLayouts, has_it) ||
          Find(fields, name) != nullptr)
        scanner_.Refuse(name.data(), "'", name,
                        "' is unknown here, or given twice");
      scanner_.Expect('=');
      fields.push_back({name, name.ends_with("dimensions")
                                  ? NewIntegers(ReadIntegers(), kS64)
                                  : NewInteger(scanner_.Integer(), kS64)});
      scanner_.Try(',');
    }
    return;
  }
  for (const ConvLayout& layout : kConvLayouts) {
    const char* const start = scanner_.Mark();
    // For each dimension 0 or 1 if it has a letter, else 2 more than its
    // number.
    DimVector roles;
    scanner_.Expect(layout.before);
    scanner_.List(']', [&] {
      if (scanner_.Try(layout.letters[0])) return roles.push_back(0);
      if (scanner_.Try(layout.letters[1])) return roles.push_back(1);
      roles.push_back(std::min(scanner_.Digits(), int64_t{1} << 62) + 2);
    });
    if (roles.size() < 2 || !IsPermutation(roles)) {
      return scanner_.Refuse(
          start, "expected each of ", layout.letters.substr(0, 1), ", ",
          layout.letters.substr(1), " and the numbers from 0 on once");
    }
    const DimVector places = InversePermutation(roles);
    fields.push_back({layout.lettered[0], NewInteger(places[0], kS64)});
    fields.push_back({layout.lettered[1], NewInteger(places[1], kS64)});
    fields.push_back(
        {layout.spatial, NewIntegers(Dims(places).subspan(2), kS64)});
  }
}

void AttributeReader::ReadDimensionSharding(FieldList& fields) {
  static const AttributeFormat* const kAxis =
      FindAttributeFormat("sdy.axis_ref");
  AttributeList axes;
  bool is_closed = true;
  scanner_.Expect('{');
  scanner_.List('}', [&] {
    if (!is_closed) scanner_.Expected("'}' after '?'");
    is_closed = !scanner_.Try('?');
    if (is_closed) axes.push_back(ReadFormatted(*kAxis));
  });
  fields.push_back({"axes", NewArray(axes)});
  fields.push_back({"is_closed", NewInteger(is_closed ? 1 : 0, kPred)});
  if (scanner_.Try('p'))
    fields.push_back({"priority", NewInteger(scanner_.Digits(), kS64)});
}

DimVector AttributeReader::ReadIntegers() {
  DimVector values;
  scanner_.Expect('[');
  scanner_.List(']', [&] {
    values.push_back(scanner_.Try('?') ? kDynamic : scanner_.Integer());
  });
  return values;
}

int64_t AttributeReader::ReadFactor() {
  const char letter = scanner_.Peek();
  if (letter < 'i' || letter > 'z') {
    scanner_.Expected("a factor, such as 'i' or 'z_1'");
    return 0;
  }
  scanner_.Expect(letter);
  if (letter != 'z' || !scanner_.Try('_')) return letter - 'i';
  return kLastLetteredFactor + std::min(scanner_.Digits(), int64_t{1} << 62);
}

const Attribute* AttributeReader::ReadFactors(Spelling spelling) {
  DimVector values;
  if (spelling == Spelling::kFactorWord) {
    do {
      values.push_back(ReadFactor());
    } while (StartsWord(scanner_.Peek()));
  } else if (scanner_.Peek() != '}') {
    do {
      const char* const start = scanner_.Mark();
      values.push_back(ReadFactor());
      if (spelling == Spelling::kFactors) continue;
      if (values.back() != std::ssize(values) - 1)
        scanner_.Refuse(start, "the factors' sizes must be given in order");
      scanner_.Expect('=');
      values.back() = scanner_.Integer();
    } while (scanner_.Try(','));
  }
  return NewIntegers(values, kS64);
}

// In a format the `#dialect.mnemonic` may be left out.
const Attribute* AttributeReader::ReadNested(const AttributeFormat& format) {
  if (scanner_.Peek() != '#') return ReadFormatted(format);
  const char* const start = scanner_.position();
  const Attribute* attribute = ReadAttribute();
  if (attribute->name != format.name)
    scanner_.Refuse(start, "expected a #", format.name);
  return attribute;
}

const Attribute* AttributeReader::ReadValue(const Step& step) {
  if (!step.is_list) return ReadItem(step);
  AttributeList items;
  if (const char next = scanner_.Peek();
      next != ']' && next != '}' && next != ')') {
    do {
      items.push_back(ReadItem(step));
    } while (scanner_.Try(','));
  }
  return NewArray(items);
}

const Attribute* AttributeReader::ReadItem(const Step& step) {
  switch (step.spelling) {
    case Spelling::kAny:
      return ReadAttribute();
    case Spelling::kI32:
      return NewInteger(ReadInteger(scanner_, kS32), kS32);
    case Spelling::kI64:
      return NewInteger(scanner_.Integer(), kS64);
    case Spelling::kF64:
      return NewFloat(absl::bit_cast<double>(
          ToFloatBits(scanner_, scanner_.ReadNumber(), kF64)));
    case Spelling::kBool:
      return NewInteger(ReadInteger(scanner_, kPred), kPred);
    case Spelling::kFlag:
      return NewInteger(1, kPred);
    case Spelling::kInts:
      return NewIntegers(ReadIntegers(), kS64);
    case Spelling::kShape: {
      const DimVector sizes = ReadIntegers();
      return NewElements(sizes, Index(), {std::ssize(sizes)});
    }
    case Spelling::kString:
      return NewString(ReadString());
    case Spelling::kName:
      return NewString(ReadSymbol());
    case Spelling::kType:
      return tree_.NewAttribute({.kind = Kind::kType, .type = ReadType()});
    case Spelling::kKeyword:
      for (size_t i = 0; i < step.keywords.size(); ++i) {
        if (scanner_.Try(step.keywords[i])) return NewInteger(i, kS32);
      }
      scanner_.Expected(
          absl::StrCat("one of ", absl::StrJoin(step.keywords, ", ")));
      return unit_;
    case Spelling::kMeshOrName:
      if (scanner_.Try("mesh") || scanner_.Peek() == '#')
        return ReadNested(*FindAttributeFormat("sdy.mesh"));
      [[fallthrough]];
    case Spelling::kSymbol:
      return tree_.NewAttribute({.kind = Kind::kSymbol, .text = ReadSymbol()});
    case Spelling::kFactorWord:
    case Spelling::kFactors:
    case Spelling::kFactorSizes:
      return ReadFactors(step.spelling);
    case Spelling::kNested:
      return ReadNested(*step.nested);
  }
  return unit_;
}

}  // namespace hlopipe::mir::text_internal
