// The parts of ops' syntax that a format cannot spell.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/op_writer.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {
namespace {

using Kind = Attribute::Kind;
using enum ElementType;

// Null unless the op has that attribute, of that kind.
const Attribute* FindOfKind(const Op& op, std::string_view name, Kind kind) {
  const Attribute* found = op.Find(name);
  return found != nullptr && found->kind == kind ? found : nullptr;
}

// An array, or a short constant with `rank` dimensions.
std::optional<std::vector<int64_t>> FindList(const Op& op,
                                             std::string_view name,
                                             ElementType type, int rank = 1) {
  const Attribute* list = op.Find(name);
  if (list == nullptr) return std::nullopt;
  if (list->kind == Kind::kIntegers && rank == 1 && IsOf(list, type))
    return std::vector(list->integers.begin(), list->integers.end());
  if (list->kind != Kind::kElements || list->literal == nullptr ||
      list->type->parts[0]->element != type || list->literal->rank() != rank ||
      list->literal->element_count() > int64_t{kMaxRank} * rank) {
    return std::nullopt;
  }
  return list->literal->ToInts();
}

// Whether the function's attribute `name` is absent, or a dictionary for each
// of `count` values.
bool HasDictionaries(const Op& op, std::string_view name, size_t count) {
  const Attribute* list = op.Find(name);
  return list == nullptr ||
         (list->kind == Kind::kArray && list->items.size() == count &&
          absl::c_all_of(list->items, [](const Attribute* item) {
            return item->kind == Kind::kDictionary;
          }));
}

NamedAttributes DictionaryAt(const Attribute* list, size_t i) {
  return list != nullptr ? list->items[i]->fields : NamedAttributes();
}

}  // namespace

bool OpWriter::WriteIrregular(Directive directive, Progress& progress) {
  const Op& op = progress.op;
  switch (directive) {
    case Directive::kConstant: {
      const Attribute* value = op.Find("value");
      if (value == nullptr || !IsTyped(value) ||
          progress.result_types != Types{value->type}) {
        return false;
      }
      writer_.WriteAttribute(value);
      progress.results_written = true;
      return true;
    }
    case Directive::kNoOperands:
      if (op.operands.empty()) out_ += "()";
      return true;
    case Directive::kExponentMantissa:
      return absl::c_all_of(std::string_view("em"), [&](char letter) {
        const Attribute* bits =
            FindOfKind(op, letter == 'e' ? "exponent_bits" : "mantissa_bits",
                       Kind::kInteger);
        if (bits == nullptr || bits->integer < 0) return false;
        out_ += letter;
        absl::StrAppend(&out_, bits->integer);
        return IsOf(bits, kS32);
      });
    case Directive::kScanResults: {
      const int64_t carried = FindList(op, "operandSegmentSizes", kS32)->back();
      return carried <= op.num_results &&
             FindList(op, "resultSegmentSizes", kS32) ==
                 std::vector{op.num_results - carried, carried};
    }
    case Directive::kScanOperands:
      return WriteScanOperands(progress);
    case Directive::kRanges:
      return WriteRanges(op);
    case Directive::kWindow:
      return WriteWindow(op);
    case Directive::kFunction:
      return WriteFunction(progress);
    case Directive::kReduce:
      return WriteReduce(progress);
    default:
      return WriteWhile(progress);
  }
}

bool OpWriter::WriteScanOperands(Progress& progress) {
  const auto sizes = FindList(progress.op, "operandSegmentSizes", kS32);
  if (!sizes || sizes->size() != 2 || sizes->front() < 0 || sizes->back() < 0 ||
      sizes->front() + sizes->back() != std::ssize(progress.op.operands)) {
    return false;
  }
  out_ += '(';
  WriteOperands(progress, sizes->front());
  out_ += ") inits (";
  WriteOperands(progress, sizes->back());
  out_ += ')';
  return true;
}

bool OpWriter::WriteRanges(const Op& op) {
  const auto starts = FindList(op, "start_indices", kS64);
  const auto limits = FindList(op, "limit_indices", kS64);
  const auto strides = FindList(op, "strides", kS64);
  if (!starts || !limits || !strides || limits->size() != starts->size() ||
      strides->size() != starts->size()) {
    return false;
  }
  out_ += '[';
  for (size_t i = 0; i < starts->size(); ++i) {
    absl::StrAppend(&out_, i == 0 ? "" : ", ", (*starts)[i], ":", (*limits)[i]);
    if ((*strides)[i] != 1) absl::StrAppend(&out_, ":", (*strides)[i]);
  }
  out_ += ']';
  return true;
}

bool OpWriter::WriteWindow(const Op& op) {
  std::string_view separator;
  for (const auto& [keyword, name] : kWindowParts) {
    const Attribute* attribute = op.Find(name);
    if (attribute == nullptr) continue;
    const bool is_padding = keyword == "pad";
    const ElementType type = keyword == "reverse" ? kPred : kS64;
    const auto values = FindList(op, name, type, is_padding ? 2 : 1);
    if (!values) return false;
    absl::StrAppend(&out_, separator, keyword, " = ");
    separator = ", ";
    if (!is_padding) {
      writer_.WriteIntegers(*values, type);
      continue;
    }
    if (attribute->type->dims[1] != 2) return false;
    out_ += '[';
    for (size_t i = 0; i < values->size(); i += 2) {
      if (i > 0) out_ += ", ";
      writer_.WriteIntegers(Dims(*values).subspan(i, 2));
    }
    out_ += ']';
  }
  return true;
}

bool OpWriter::HasTypes(const Block& block,
                        absl::Span<const Type* const> types) const {
  if (block.num_arguments != types.size()) return false;
  for (size_t i = 0; i < types.size(); ++i) {
    if (tree_.TypeOf(block.argument(i)) != types[i]) return false;
  }
  return true;
}

bool OpWriter::WriteFunction(Progress& progress) {
  const Op& op = progress.op;
  const Attribute* name = FindOfKind(op, "sym_name", Kind::kString);
  const Attribute* type = FindOfKind(op, "function_type", Kind::kType);
  if (name == nullptr || type == nullptr || op.regions.size() != 1 ||
      type->type->kind != Type::Kind::kFunction) {
    return false;
  }
  const auto inputs = type->type->parts.first(type->type->num_inputs);
  const auto results = type->type->parts.subspan(inputs.size());
  const Block& body = op.regions[0];
  const bool has_body = body.first != nullptr;
  if ((has_body && !HasTypes(body, inputs)) ||
      !HasDictionaries(op, "arg_attrs", inputs.size()) ||
      !HasDictionaries(op, "res_attrs", results.size())) {
    return false;
  }
  if (const Attribute* visibility = op.Find("sym_visibility")) {
    const std::string_view word = visibility->text;
    if (word != "public" && word != "private" && word != "nested") return false;
    absl::StrAppend(&out_, " ", word);
  }
  out_ += ' ';
  writer_.WriteSymbol(name->text);

  const auto write_list = [&](absl::Span<const Type* const> types,
                              const Attribute* dictionaries, bool is_named) {
    out_ += '(';
    for (size_t i = 0; i < types.size(); ++i) {
      if (i > 0) out_ += ", ";
      const NamedAttributes attributes = DictionaryAt(dictionaries, i);
      if (is_named) {
        WriteArgument(body, i, attributes);
        continue;
      }
      writer_.WriteType(types[i]);
      if (attributes.empty()) continue;
      out_ += ' ';
      writer_.WriteDictionary(attributes);
    }
    out_ += ')';
  };
  NameArguments(body);
  write_list(inputs, op.Find("arg_attrs"), has_body);
  if (!results.empty()) {
    const Attribute* dictionaries = op.Find("res_attrs");
    out_ += " -> ";
    if (results.size() == 1 && results[0]->kind != Type::Kind::kFunction &&
        DictionaryAt(dictionaries, 0).empty()) {
      writer_.WriteType(results[0]);
    } else {
      write_list(results, dictionaries, /*is_named=*/false);
    }
  }
  WriteAttributes(progress, /*own=*/false, " attributes ");
  if (!has_body) return ++progress.regions_written == 1;
  out_ += ' ';
  return WriteRegion(progress, /*declare=*/false);
}

// Whether `applies` gives the body back whole.
bool OpWriter::HasImpliedBody(const Progress& progress) const {
  const Op& op = progress.op;
  const Block& body = op.regions[0];
  const Op* inner = body.first;
  const Op* end = body.last;
  if (inner == nullptr || inner->next != end || inner->num_results != 1 ||
      !MayBeApplied(inner->name->text, op.name->text) ||
      end->name->text != absl::StrCat(DialectOf(op.name->text), ".return")) {
    return false;
  }
  const auto is_plain = [&](const Op* part) {
    return part->attributes.empty() && part->regions.empty();
  };
  const Type* input = progress.operand_types[0];
  const Type* scalar = tree_.TypeOf(inner->result());
  using Values = absl::Span<const Value>;
  return is_plain(inner) && is_plain(end) && end->num_results == 0 &&
         (!options_.locations || inner->location == op.location) &&
         IsTensor(input) && scalar->kind == Type::Kind::kTensor &&
         scalar->dims.empty() && scalar->parts == input->parts &&
         HasTypes(body, {scalar, scalar}) &&
         inner->operands == Values({body.argument(0), body.argument(1)}) &&
         end->operands == Values({inner->result()});
}

bool OpWriter::WriteReduce(Progress& progress) {
  const Op& op = progress.op;
  const size_t count = op.operands.size() / 2;
  const auto dimensions = FindList(op, "dimensions", kS64);
  if (count == 0 || !dimensions || op.regions.size() != 1 ||
      op.regions[0].num_arguments != 2 * count) {
    return false;
  }
  for (size_t i = 0; i < count; ++i) {
    out_ += i == 0 ? "(" : ", (";
    WriteValue(op.operands[i]);
    out_ += " init: ";
    WriteValue(op.operands[count + i]);
    out_ += ')';
  }
  progress.operands_written = 2 * count;
  const Block& body = op.regions[0];
  const bool is_implied = HasImpliedBody(progress);
  if (is_implied) absl::StrAppend(&out_, " applies ", body.first->name->text);
  out_ += " across dimensions = ";
  writer_.WriteIntegers(*dimensions);
  WriteAttributes(progress, /*own=*/false, " ");
  out_ += " : ";
  WriteTypes(Directive::kFunctional, progress);
  if (is_implied) return ++progress.regions_written == 1;

  NameArguments(body);
  NewLine();
  out_ += " reducer";
  for (size_t i = 0; i < count; ++i) {
    out_ += '(';
    WriteArgument(body, i);
    out_ += ", ";
    WriteArgument(body, count + i);
    out_ += ") ";
  }
  out_ += ' ';
  return WriteRegion(progress, /*declare=*/false);
}

bool OpWriter::WriteWhile(Progress& progress) {
  const Op& op = progress.op;
  const Types& types = progress.operand_types;
  if (op.regions.size() != 2 || progress.result_types != types ||
      !HasTypes(op.regions[0], types) || !HasTypes(op.regions[1], types)) {
    return false;
  }
  NameArguments(op.regions[0]);
  out_ += '(';
  for (size_t i = 0; i < types.size(); ++i) {
    const Value argument = op.regions[0].argument(i);
    names_[op.regions[1].argument(i)] = names_[argument];
    if (i > 0) out_ += ", ";
    WriteValue(argument);
    out_ += " = ";
    WriteOperands(progress, 1);
  }
  out_ += types.empty() ? ")" : ") : ";
  WriteTypes(Directive::kPairwise, progress);
  WriteAttributes(progress, /*own=*/false, " attributes ");
  NewLine();
  out_ += "cond ";
  WriteRegion(progress, /*declare=*/false);
  out_ += " do ";
  return WriteRegion(progress, /*declare=*/false);
}

}  // namespace hlopipe::mir::text_internal
