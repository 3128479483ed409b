// The parts of ops' syntax that a format cannot spell.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/attribute_reader.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/elements_reader.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/op_reader.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

using enum ElementType;

void OpReader::ReadIrregular(Directive directive, Draft& op) {
  const char* const start = scanner_.Mark();
  switch (directive) {
    case Directive::kConstant: {
      const Attribute* value = reader_.ReadAttribute();
      if (!IsTyped(value)) scanner_.Refuse(start, "expected a constant");
      op.attributes.push_back({"value", value});
      op.result_types.push_back(value->type);
      break;
    }
    case Directive::kNoOperands:
      if (op.operands.empty()) scanner_.Try("()");
      break;
    case Directive::kExponentMantissa:
      scanner_.Expect('e');
      op.attributes.push_back(
          {"exponent_bits",
           reader_.NewInteger(ReadInteger(scanner_, kS32), kS32)});
      scanner_.Expect('m');
      op.attributes.push_back(
          {"mantissa_bits",
           reader_.NewInteger(ReadInteger(scanner_, kS32), kS32)});
      break;
    case Directive::kScanResults: {
      if (!scanner_.ok()) break;
      const int64_t carried =
          Find(op.attributes, "operandSegmentSizes")->integers[1];
      const int64_t others = std::ssize(op.result_types) - carried;
      if (others < 0)
        scanner_.Refuse(op.start, "this op has fewer results than inits");
      op.attributes.push_back(
          {"resultSegmentSizes", reader_.NewIntegers({others, carried}, kS32)});
      break;
    }
    case Directive::kScanOperands:
      return ReadScanOperands(op);
    case Directive::kRanges:
      return ReadRanges(op);
    case Directive::kWindow:
      return ReadWindow(op);
    case Directive::kFunction:
      return ReadFunction(op);
    case Directive::kReduce:
      return ReadReduce(op);
    default:
      return ReadWhile(op);
  }
}

const Attribute* OpReader::NewList(const Draft& op, Dims values,
                                   ElementType type) {
  if (DialectOf(op.name->text) != "mhlo")
    return reader_.NewIntegers(values, type);
  return reader_.NewElements(values, reader_.Element(type),
                             {std::ssize(values)});
}

void OpReader::ReadScanOperands(Draft& op) {
  scanner_.Expect('(');
  ReadOperands(op);
  const int64_t inputs = std::ssize(op.operands);
  scanner_.Expect(") inits (");
  ReadOperands(op);
  scanner_.Expect(')');
  op.attributes.push_back(
      {"operandSegmentSizes",
       reader_.NewIntegers({inputs, std::ssize(op.operands) - inputs}, kS32)});
}

void OpReader::ReadRanges(Draft& op) {
  DimVector starts;
  DimVector limits;
  DimVector strides;
  scanner_.Expect('[');
  scanner_.List(']', [&] {
    starts.push_back(scanner_.Integer());
    scanner_.Expect(':');
    limits.push_back(scanner_.Integer());
    strides.push_back(scanner_.Try(':') ? scanner_.Integer() : 1);
  });
  op.attributes.push_back({"limit_indices", reader_.NewIntegers(limits, kS64)});
  op.attributes.push_back({"start_indices", reader_.NewIntegers(starts, kS64)});
  op.attributes.push_back({"strides", reader_.NewIntegers(strides, kS64)});
}

void OpReader::ReadWindow(Draft& op) {
  while (StartsWord(scanner_.Peek())) {
    const std::string_view word = scanner_.TryWord();
    const auto* part =
        std::ranges::find(kWindowParts, word, &WindowPart::keyword);
    if (part == std::end(kWindowParts))
      return scanner_.Refuse(word.data(), "a window has no '", word, "'");
    const bool is_padding = word == "pad";
    const ElementType type = word == "reverse" ? kPred : kS64;
    DimVector values;
    scanner_.Expect(" = [");
    scanner_.List(']', [&] {
      if (!is_padding) return values.push_back(ReadInteger(scanner_, type));
      scanner_.Expect('[');
      values.push_back(scanner_.Integer());
      scanner_.Expect(',');
      values.push_back(scanner_.Integer());
      scanner_.Expect(']');
    });
    op.attributes.push_back(
        {part->attribute,
         is_padding ? reader_.NewElements(values, reader_.Element(kS64),
                                          {std::ssize(values) / 2, 2})
                    : NewList(op, values, type)});
    if (!scanner_.Try(',')) return;
  }
}

// `private @f(%a: A {...}) -> (B {...}) attributes {...} { ... }`. Without a
// body the arguments need no names.
void OpReader::ReadFunction(Draft& op) {
  for (const std::string_view visibility : {"public", "private", "nested"}) {
    if (scanner_.Try(visibility))
      op.attributes.push_back(
          {"sym_visibility", reader_.NewString(visibility)});
  }
  op.attributes.push_back(
      {"sym_name", reader_.NewString(reader_.ReadSymbol())});

  const Attribute* none = reader_.NewDictionary({});
  Arguments arguments;
  // Reads the arguments or the results, and keeps their attributes if any has.
  const auto read_list = [&](std::string_view key, bool may_be_named) {
    TypeList types;
    AttributeList dictionaries;
    bool any = false;
    scanner_.List(')', [&] {
      const char* const start = scanner_.Mark();
      FieldList fields;
      if (may_be_named && scanner_.Peek() == '%') {
        types.push_back(arguments.emplace_back(ReadArgument(&fields)).type);
      } else {
        types.push_back(reader_.ReadType());
        if (scanner_.Peek() == '{') reader_.ReadDictionary(fields);
        reader_.TryLocation();
      }
      any |= !fields.empty();
      dictionaries.push_back(
          fields.empty()
              ? none
              : reader_.NewDictionary(reader_.KeepSorted(fields, start)));
    });
    if (any) op.attributes.push_back({key, reader_.NewArray(dictionaries)});
    return types;
  };
  scanner_.Expect('(');
  const TypeList inputs = read_list("arg_attrs", true);
  TypeList results;
  if (scanner_.Try("->")) {
    results = scanner_.Try('(') ? read_list("res_attrs", false)
                                : TypeList{reader_.ReadType()};
  }
  op.attributes.push_back(
      {"function_type",
       tree_.NewAttribute({.kind = Attribute::Kind::kType,
                           .type = reader_.FunctionType(inputs, results)})});
  if (scanner_.Try("attributes")) reader_.ReadDictionary(op.attributes);

  if (scanner_.Peek() != '{' || scanner_.rest().starts_with("{-#")) {
    op.regions.emplace_back();
  } else if (arguments.empty() && !inputs.empty()) {
    ReadRegion(op);
  } else if (arguments.size() == inputs.size()) {
    ReadRegion(op, &arguments);
  } else {
    scanner_.Refuse(op.start, "only some of these arguments have names");
  }
}

// `(%a init: %b), ... across dimensions = [0] : (...) -> ...`, with either
// `applies stablehlo.add` before `across` or `reducer(%x: A, %y: A) ... { ...
// }` at the end.
void OpReader::ReadReduce(Draft& op) {
  Draft inits{};
  do {
    scanner_.Expect('(');
    ReadOperand(op);
    scanner_.Expect(" init: ");
    ReadOperand(inits);
    scanner_.Expect(')');
  } while (scanner_.Try(','));
  absl::c_copy(inits.operands, std::back_inserter(op.operands));
  absl::c_copy(inits.operand_places, std::back_inserter(op.operand_places));

  std::string_view applied;
  if (scanner_.Try(" applies ")) applied = scanner_.Word("an op");
  scanner_.Expect(" across dimensions = ");
  op.attributes.push_back(
      {"dimensions", NewList(op, reader_.ReadIntegers(), kS64)});
  if (scanner_.Peek() == '{') reader_.ReadDictionary(op.attributes);
  scanner_.Expect(':');
  reader_.ReadSignature(op.operand_types, op.result_types);
  if (!applied.empty()) return ImplyBody(applied, op);

  Arguments arguments;
  Arguments second_half;
  scanner_.Expect("reducer");
  while (scanner_.Try('(')) {
    arguments.push_back(ReadArgument());
    scanner_.Expect(',');
    second_half.push_back(ReadArgument());
    scanner_.Expect(')');
  }
  absl::c_copy(second_half, std::back_inserter(arguments));
  ReadRegion(op, &arguments);
}

void OpReader::ImplyBody(std::string_view applied, Draft& op) {
  if (!scanner_.ok()) return;
  if (!MayBeApplied(applied, op.name->text)) {
    return scanner_.Refuse(applied.data(), "expected a commutative op of ",
                           DialectOf(op.name->text), " with two operands");
  }
  if (op.operand_types.empty() || !IsTensor(op.operand_types[0]))
    return scanner_.Refuse(op.start, "expected a tensor to reduce");
  const Type* scalar = tree_.TensorOf(op.operand_types[0]->parts[0], {});
  Block body{.first_argument = tree_.NewValues({scalar, scalar}),
             .num_arguments = 2};
  Op* inner = tree_.NewOp(tree_.Name(applied),
                          {body.argument(0), body.argument(1)}, {scalar});
  Op* end = tree_.NewOp(tree_.Name(absl::StrCat(DialectOf(applied), ".return")),
                        {inner->result()}, {});
  inner->offset = end->offset = applied.data() - scanner_.text().data();
  Tree::Append(body, inner);
  Tree::Append(body, end);
  op.regions.push_back(body);
  op.has_implied_body = true;
}

// `(%x = %a, ...) : A, ... attributes {...} cond { ... } do { ... }`
void OpReader::ReadWhile(Draft& op) {
  Arguments arguments;
  scanner_.Expect('(');
  scanner_.List(')', [&] {
    arguments.push_back({.name = ReadValueName()});
    scanner_.Expect('=');
    ReadOperand(op);
  });
  if (!arguments.empty()) {
    scanner_.Expect(':');
    reader_.ReadTypes(op.operand_types);
  }
  CheckOperands(op);
  if (!scanner_.ok()) return;
  op.result_types = op.operand_types;
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i].type = op.operand_types[i];
  if (scanner_.Try("attributes")) reader_.ReadDictionary(op.attributes);
  scanner_.Expect("cond");
  ReadRegion(op, &arguments);
  scanner_.Expect("do");
  ReadRegion(op, &arguments);
}

}  // namespace hlopipe::mir::text_internal
