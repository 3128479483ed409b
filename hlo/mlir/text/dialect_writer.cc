// The attributes of dialects, and the values in formats.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/attribute_writer.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {
namespace {

using Kind = Attribute::Kind;

// The kind of attribute that a spelling says, but for kAny and kMeshOrName.
Kind KindOf(Spelling spelling) {
  switch (spelling) {
    case Spelling::kF64:
      return Kind::kFloat;
    case Spelling::kInts:
    case Spelling::kFactorWord:
    case Spelling::kFactors:
    case Spelling::kFactorSizes:
      return Kind::kIntegers;
    case Spelling::kShape:
      return Kind::kElements;
    case Spelling::kString:
    case Spelling::kName:
      return Kind::kString;
    case Spelling::kSymbol:
      return Kind::kSymbol;
    case Spelling::kType:
      return Kind::kType;
    case Spelling::kNested:
      return Kind::kDialect;
    default:
      return Kind::kInteger;
  }
}

int64_t IntegerField(const Attribute* attribute, std::string_view name) {
  const Attribute* field = Find(attribute->fields, name);
  return field != nullptr && field->kind == Kind::kInteger ? field->integer : 0;
}

Dims IntegersField(const Attribute* attribute, std::string_view name) {
  const Attribute* field = Find(attribute->fields, name);
  return field != nullptr ? field->integers : Dims();
}

// Where the two lettered dimensions are, and then the spatial ones.
DimVector Places(const Attribute* attribute, const ConvLayout& layout) {
  DimVector places = {IntegerField(attribute, layout.lettered[0]),
                      IntegerField(attribute, layout.lettered[1])};
  absl::c_copy(IntegersField(attribute, layout.spatial),
               std::back_inserter(places));
  return places;
}

bool HasConvLayouts(const Attribute* attribute) {
  return absl::c_all_of(kConvLayouts, [&](const ConvLayout& layout) {
    return IsPermutation(Places(attribute, layout));
  });
}

}  // namespace

void AttributeWriter::WriteDialectAttribute(const Attribute* attribute) {
  const std::string_view name = attribute->name;
  const AttributeFormat* format = FindAttributeFormat(name);
  if (format == nullptr) {
    const bool is_builtin = StartsOpaqueAttribute(name);
    absl::StrAppend(&out_, is_builtin ? "" : "#", name);
    if (is_builtin || !attribute->text.empty() || DialectOf(name) == name)
      absl::StrAppend(&out_, "<", attribute->text, ">");
    return;
  }
  const Step& first = format->steps[0];
  if (format->is_named() || first.text.starts_with('<')) {
    absl::StrAppend(&out_, "#", name);
    return WriteFormatted(*format, attribute);
  }
  const bool starts_with_word = first.directive == Directive::kCase ||
                                first.spelling == Spelling::kFactorWord;
  absl::StrAppend(&out_, "#", DialectOf(name), "<",
                  name.substr(name.find('.') + 1), starts_with_word ? " " : "");
  WriteFormatted(*format, attribute);
  out_ += '>';
}

void AttributeWriter::WriteFormatted(const AttributeFormat& format,
                                     const Attribute* attribute) {
  if (!format.is_named()) return WriteFields(format.steps, attribute);
  out_ += '<';
  const size_t start = out_.size();
  for (const Step& step : format.steps) {
    const Attribute* field = Find(attribute->fields, step.text);
    if (format.is_sparse() ? IsZeroOrEmpty(field) : field == nullptr) continue;
    absl::StrAppend(&out_, out_.size() == start ? "" : ", ", step.text, " = ");
    WriteValue(step, field);
  }
  out_ += '>';
}

void AttributeWriter::WriteFields(Steps steps, const Attribute* attribute) {
  const auto has_value = [&](const Step& step) {
    return step.directive == Directive::kValue && !step.is_repeat &&
           !IsZeroOrEmpty(Find(attribute->fields, step.text));
  };
  for (size_t i = 0; i < steps.size(); i += 1 + steps[i].group_size) {
    const Step& step = steps[i];
    switch (step.directive) {
      case Directive::kGroup:
        if (const Steps group = steps.subspan(i + 1, step.group_size);
            absl::c_any_of(group, has_value)) {
          WriteFields(group, attribute);
        }
        break;
      case Directive::kValue:
        WriteValue(step, Find(attribute->fields, step.text));
        break;
      case Directive::kCase:
        out_ += attribute->text;
        break;
      case Directive::kConvLayouts:
        WriteConvLayouts(attribute);
        break;
      case Directive::kDimensionSharding:
        WriteDimensionSharding(attribute);
        break;
      default:
        out_ += step.text;
    }
  }
}

void AttributeWriter::WriteConvLayouts(const Attribute* attribute) {
  if (!HasConvLayouts(attribute)) {
    out_ += "raw ";
    return List(kConvLayouts, [&](const ConvLayout& layout) {
      for (const std::string_view name : layout.lettered)
        absl::StrAppend(&out_, name, " = ", IntegerField(attribute, name),
                        ", ");
      absl::StrAppend(&out_, layout.spatial, " = ");
      WriteIntegers(IntegersField(attribute, layout.spatial));
    });
  }
  for (const ConvLayout& layout : kConvLayouts) {
    out_ += layout.before;
    List(InversePermutation(Places(attribute, layout)), [&](int64_t role) {
      if (role < 2) {
        out_ += layout.letters[role];
      } else {
        absl::StrAppend(&out_, role - 2);
      }
    });
    out_ += ']';
  }
}

void AttributeWriter::WriteDimensionSharding(const Attribute* attribute) {
  static const Step kAxes{.spelling = Spelling::kNested,
                          .is_list = true,
                          .nested = FindAttributeFormat("sdy.axis_ref")};
  const Attribute* axes = Find(attribute->fields, "axes");
  out_ += '{';
  WriteValue(kAxes, axes);
  if (IntegerField(attribute, "is_closed") == 0)
    out_ += IsZeroOrEmpty(axes) ? "?" : ", ?";
  out_ += '}';
  if (const Attribute* priority = Find(attribute->fields, "priority"))
    absl::StrAppend(&out_, "p", priority->integer);
}

void AttributeWriter::WriteFactors(Spelling spelling, Dims values) {
  const auto write_factor = [&](int64_t factor) {
    if (factor <= kLastLetteredFactor) {
      out_ += static_cast<char>('i' + factor);
    } else {
      absl::StrAppend(&out_, "z_", factor - kLastLetteredFactor);
    }
  };
  if (spelling == Spelling::kFactorWord) {
    absl::c_for_each(values, write_factor);
  } else if (spelling == Spelling::kFactors) {
    List(values, write_factor);
  } else {
    int64_t factor = 0;
    List(values, [&](int64_t size) {
      write_factor(factor++);
      absl::StrAppend(&out_, "=", size);
    });
  }
}

bool AttributeWriter::WriteValue(const Step& step, const Attribute* value) {
  const Attribute zero{.kind =
                           step.is_list ? Kind::kArray : KindOf(step.spelling)};
  if (value == nullptr) value = &zero;
  if (!step.is_list) return WriteItem(step, value);
  bool fits = value->kind == Kind::kArray;
  List(value->items,
       [&](const Attribute* item) { fits &= WriteItem(step, item); });
  return fits;
}

bool AttributeWriter::WriteItem(const Step& step, const Attribute* value) {
  if (step.spelling == Spelling::kAny) {
    WriteAttribute(value);
    return true;
  }
  if (step.spelling == Spelling::kMeshOrName) {
    if (value->kind == Kind::kSymbol) {
      WriteSymbol(value->text);
    } else {
      out_ += "mesh";
      WriteFormatted(*FindAttributeFormat("sdy.mesh"), value);
    }
    return true;
  }
  if (value->kind != KindOf(step.spelling)) return false;
  switch (step.spelling) {
    case Spelling::kI32:
    case Spelling::kI64:
      absl::StrAppend(&out_, value->integer);
      return IsOf(value, step.spelling == Spelling::kI32 ? ElementType::kS32
                                                         : ElementType::kS64);
    case Spelling::kF64:
      WriteNumber(value);
      return true;
    case Spelling::kBool:
      out_ += value->integer != 0 ? "true" : "false";
      return IsOf(value, ElementType::kPred);
    case Spelling::kInts:
      out_ += '[';
      List(value->integers, [&](int64_t size) { WriteSize(size); });
      out_ += ']';
      return IsOf(value, ElementType::kS64);
    case Spelling::kShape:
      if (value->literal == nullptr || value->literal->rank() != 1 ||
          value->literal->element_count() > kMaxRank) {
        return false;
      }
      WriteIntegers(value->literal->ToInts());
      return value->type->parts[0]->kind == Type::Kind::kIndex;
    case Spelling::kString:
      WriteString(value->text);
      return value->type == nullptr;
    case Spelling::kSymbol:
    case Spelling::kName:
      WriteSymbol(value->text);
      return value->type == nullptr;
    case Spelling::kType:
      if (value->type != nullptr) WriteType(value->type);
      return true;
    case Spelling::kKeyword:
      if (value->integer < 0 || value->integer >= std::ssize(step.keywords))
        return false;
      out_ += step.keywords[value->integer];
      return IsOf(value, ElementType::kS32);
    case Spelling::kNested:
      if (value->name != step.nested->name) return false;
      WriteFormatted(*step.nested, value);
      // An op's usual syntax has no raw layouts.
      return step.nested->steps[0].directive != Directive::kConvLayouts ||
             HasConvLayouts(value);
    case Spelling::kFlag:
      return true;
    default:
      WriteFactors(step.spelling, value->integers);
      return true;
  }
}

}  // namespace hlopipe::mir::text_internal
