#include "hlo/mlir/text/op_writer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {
namespace {

constexpr size_t kChunkSize = size_t{1} << 17;

// A function's body leaves out `func.`, and the module its `builtin.`.
std::string_view ShortName(const Op& op, const Op* parent) {
  const std::string_view name = op.name->text;
  if (parent == nullptr) return "module";
  return name.starts_with("func.") && parent->name->text == "func.func"
             ? name.substr(name.find('.') + 1)
             : name;
}

bool HasSomethingToSay(const Step& step, const Op& op) {
  switch (step.directive) {
    case Directive::kValue:
      return op.Find(step.text) != nullptr;
    case Directive::kOperands:
    case Directive::kOperandTypes:
      return !op.operands.empty();
    case Directive::kRegions:
      return !op.regions.empty();
    default:
      return false;
  }
}

// Whether `real` is `complex` with the type of its parts.
bool IsPartOf(const Type* real, const Type* complex) {
  return IsTensor(complex) && IsComplex(complex->parts[0]->element) &&
         real->kind == complex->kind && real->dims == complex->dims &&
         real->bounds == complex->bounds &&
         real->parts[0]->element == ComponentType(complex->parts[0]->element);
}

}  // namespace

OpWriter::OpWriter(const Tree& tree, const PrintOptions& options,
                   absl::FunctionRef<void(std::string_view)> write)
    : tree_(tree),
      options_(options),
      write_(write),
      writer_(out_),
      formats_(tree.num_names()),
      names_(tree.num_values()) {}

void OpWriter::WriteFile() {
  WriteOp(*tree_.module(), nullptr);
  out_ += '\n';
  write_(out_);
  if (!writer_.alias_definitions().empty()) write_(writer_.alias_definitions());
}

void OpWriter::NewLine() {
  out_ += '\n';
  out_.append(indent_, ' ');
}

void OpWriter::WriteValue(Value value) {
  const ValueName name = names_[value];
  absl::StrAppend(&out_, name.is_argument ? "%arg" : "%", name.number);
  if (name.result != 0) absl::StrAppend(&out_, "#", name.result - 1);
}

void OpWriter::WriteOperands(Progress& progress, size_t count) {
  writer_.List(progress.op.operands.subspan(progress.operands_written, count),
               [&](Value operand) { WriteValue(operand); });
  progress.operands_written += count;
}

void OpWriter::WriteLocation(Location location) {
  if (!options_.locations) return;
  out_ += ' ';
  writer_.WriteLocationAlias(location);
}

void OpWriter::WriteOp(const Op& op, const Op* parent) {
  if (op.num_results > 0) {
    for (uint32_t i = 0; i < op.num_results; ++i)
      names_[op.result(i)] = {next_result_, op.num_results > 1 ? i + 1 : 0};
    absl::StrAppend(&out_, "%", next_result_++);
    if (op.num_results > 1) absl::StrAppend(&out_, ":", op.num_results);
    out_ += " = ";
  }
  const OpFormat*& format = formats_[op.name->id];
  if (format == nullptr) format = FindOpFormat(op.name->text);
  const bool is_known = format != nullptr && format->name == op.name->text;
  const uint32_t first_result = next_result_;
  const uint32_t first_argument = next_argument_;

  bool is_usual = is_known && !format->steps.empty() && !options_.generic;
  if (is_usual) {
    const size_t start = out_.size();
    out_ += ShortName(op, parent);
    const size_t after_name = out_.size();
    is_trial_ = true;
    is_usual = WriteWith(format->steps, format->own_attributes, op);
    is_trial_ = false;
    next_argument_ = first_argument;
    if (!is_usual) {
      out_.resize(start);
    } else if (!op.regions.empty()) {
      out_.resize(after_name);
      WriteWith(format->steps, format->own_attributes, op);
    }
  }
  if (!is_usual) {
    writer_.WriteString(op.name->text);
    // MLIR finds an op's properties among its other attributes too.
    absl::Span<const std::string_view> properties;
    if (is_known && format->steps.empty()) properties = format->own_attributes;
    WriteWith(GenericSteps(), properties, op);
  }
  WriteLocation(op.location);
  if (op.name->text == "func.func") {
    next_result_ = first_result;
    next_argument_ = first_argument;
  }
}

bool OpWriter::WriteWith(Steps steps,
                         absl::Span<const std::string_view> own_attributes,
                         const Op& op) {
  Progress progress{op, own_attributes};
  for (const Value operand : op.operands)
    progress.operand_types.push_back(tree_.TypeOf(operand));
  for (uint32_t i = 0; i < op.num_results; ++i)
    progress.result_types.push_back(tree_.TypeOf(op.result(i)));
  return WriteSteps(steps, progress) &&
         progress.operands_written == op.operands.size() &&
         progress.regions_written == op.regions.size() &&
         (progress.results_written || op.num_results == 0);
}

bool OpWriter::WriteSteps(Steps steps, Progress& progress) {
  for (size_t i = 0; i < steps.size(); i += 1 + steps[i].group_size) {
    if (steps[i].directive != Directive::kGroup) {
      if (!WriteStep(steps[i], progress)) return false;
      continue;
    }
    const Steps group = steps.subspan(i + 1, steps[i].group_size);
    if (absl::c_any_of(group,
                       [&](const Step& step) {
                         return HasSomethingToSay(step, progress.op);
                       }) &&
        !WriteSteps(group, progress)) {
      return false;
    }
  }
  return true;
}

bool OpWriter::WriteStep(const Step& step, Progress& progress) {
  const Op& op = progress.op;
  const size_t operands_left = op.operands.size() - progress.operands_written;
  switch (step.directive) {
    case Directive::kLiteral:
    case Directive::kTail:
      out_ += step.text;
      return true;
    case Directive::kOperand:
      if (operands_left == 0) return false;
      WriteOperands(progress, 1);
      return true;
    case Directive::kOperands:
      WriteOperands(progress, operands_left);
      return true;
    case Directive::kValue: {
      const Attribute* value = op.Find(step.text);
      return value != nullptr && writer_.WriteValue(step, value);
    }
    case Directive::kAttributes:
      WriteAttributes(progress, /*own=*/false, " ");
      return true;
    case Directive::kKeywordAttributes:
      WriteAttributes(progress, /*own=*/false, " attributes ");
      return true;
    case Directive::kProperties:
      WriteAttributes(progress, /*own=*/true, " <", ">");
      return true;
    case Directive::kRegion:
      return WriteRegion(progress, /*declare=*/true);
    case Directive::kRegions:
      writer_.List(op.regions, [&](const Block&) {
        WriteRegion(progress, /*declare=*/true);
      });
      return true;
    case Directive::kBody:
      if (op.regions.empty()) return false;
      NameArguments(op.regions[0]);
      WriteArguments(op.regions[0]);
      out_ += ' ';
      return WriteRegion(progress, /*declare=*/false);
    default:
      return GivesTypes(step.directive)
                 ? WriteTypes(step.directive, progress)
                 : WriteIrregular(step.directive, progress);
  }
}

void OpWriter::WriteAttributes(const Progress& progress, bool own,
                               std::string_view before,
                               std::string_view after) {
  absl::InlinedVector<NamedAttribute, 4> chosen;
  for (const NamedAttribute& attribute : progress.op.attributes) {
    if (absl::c_linear_search(progress.own_attributes, attribute.name) == own)
      chosen.push_back(attribute);
  }
  if (chosen.empty()) return;
  std::ranges::sort(chosen, {}, &NamedAttribute::name);
  out_ += before;
  writer_.WriteDictionary(chosen);
  out_ += after;
}

bool OpWriter::WriteTypes(Directive directive, Progress& progress) {
  const absl::Span<const Type* const> operands = progress.operand_types;
  const absl::Span<const Type* const> results = progress.result_types;
  if (directive == Directive::kOperandTypes) {
    writer_.WriteTypes(operands);
    return !operands.empty();
  }
  progress.results_written = true;
  if (directive == Directive::kResultTypes ||
      directive == Directive::kPairwise) {
    writer_.WriteTypes(results);
    return directive == Directive::kPairwise ? operands == results
                                             : !results.empty();
  }
  const auto all_are = [&](size_t first, const Type* type) {
    return absl::c_all_of(operands.subspan(first),
                          [&](const Type* t) { return t == type; });
  };
  const Type* result = results.size() == 1 ? results[0] : nullptr;
  const bool is_short =
      result != nullptr && result->kind != Type::Kind::kFunction &&
      (operands.empty() || operands[0]->kind != Type::Kind::kFunction);
  if (directive != Directive::kFunctional && !is_short) return false;
  switch (directive) {
    case Directive::kSame:
      if (!all_are(0, result)) break;
      writer_.WriteType(result);
      return true;
    case Directive::kSelect:
      if (!all_are(1, result)) break;
      writer_.WriteTypes({operands[0], result});
      return true;
    case Directive::kComplex:
      if (!all_are(1, operands[0]) || !IsPartOf(operands[0], result)) break;
      writer_.WriteType(result);
      return true;
    case Directive::kTuple:
      writer_.WriteType(result);
      return result->kind == Type::Kind::kTuple && result->parts == operands;
    case Directive::kFromElements:
      writer_.WriteType(result);
      return IsTensor(result) && all_are(0, result->parts[0]);
    case Directive::kDim:
    case Directive::kExtract:
      writer_.WriteType(operands[0]);
      return IsTensor(operands[0]) &&
             absl::c_all_of(
                 operands.subspan(1),
                 [](const Type* t) { return t->kind == Type::Kind::kIndex; }) &&
             result == (directive == Directive::kDim ? operands[1]
                                                     : operands[0]->parts[0]);
    default:
      break;
  }
  writer_.WriteSignature(operands, results);
  return true;
}

void OpWriter::NameArguments(const Block& block) {
  for (uint32_t i = 0; i < block.num_arguments; ++i)
    names_[block.argument(i)] = {.number = next_argument_++,
                                 .is_argument = true};
}

void OpWriter::WriteArgument(const Block& block, size_t i,
                             NamedAttributes attributes) {
  WriteValue(block.argument(i));
  out_ += ": ";
  writer_.WriteType(tree_.TypeOf(block.argument(i)));
  if (!attributes.empty()) {
    out_ += ' ';
    writer_.WriteDictionary(attributes);
  }
  WriteLocation(i < block.argument_locations.size()
                    ? block.argument_locations[i]
                    : nullptr);
}

void OpWriter::WriteArguments(const Block& block) {
  out_ += '(';
  for (size_t i = 0; i < block.num_arguments; ++i) {
    if (i > 0) out_ += ", ";
    WriteArgument(block, i);
  }
  out_ += ')';
}

bool OpWriter::WriteRegion(Progress& progress, bool declare) {
  if (progress.regions_written == progress.op.regions.size()) return false;
  const Block& block = progress.op.regions[progress.regions_written++];
  if (is_trial_) return true;
  out_ += '{';
  // Without a label an empty region has no block, which a module needs.
  if (declare && (block.num_arguments > 0 ||
                  (block.first == nullptr && options_.generic &&
                   progress.op.name->text == "builtin.module"))) {
    NameArguments(block);
    NewLine();
    out_ += "^bb0";
    if (block.num_arguments > 0) WriteArguments(block);
    out_ += ':';
  }
  indent_ += 2;
  for (const Op* op = block.first; op != nullptr; op = op->next) {
    if (out_.size() >= kChunkSize) {
      write_(out_);
      out_.clear();
    }
    NewLine();
    WriteOp(*op, &progress.op);
  }
  indent_ -= 2;
  NewLine();
  out_ += '}';
  return true;
}

}  // namespace hlopipe::mir::text_internal
