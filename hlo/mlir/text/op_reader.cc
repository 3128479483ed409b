#include "hlo/mlir/text/op_reader.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/mlir/text/attribute_reader.h"
#include "hlo/mlir/text/attribute_writer.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {
namespace {

// Those of StableHLO and CHLO that were `dense<...>` before they were arrays.
constexpr std::string_view kOnceDense[] = {"base_dilations",
                                           "broadcast_dimensions",
                                           "broadcast_sizes",
                                           "dimensions",
                                           "edge_padding_high",
                                           "edge_padding_low",
                                           "fft_length",
                                           "interior_padding",
                                           "known_expanding_dimensions",
                                           "known_nonexpanding_dimensions",
                                           "lhs_dilation",
                                           "limit_indices",
                                           "permutation",
                                           "rhs_dilation",
                                           "slice_sizes",
                                           "start_indices",
                                           "strides",
                                           "window_dilations",
                                           "window_dimensions",
                                           "window_reversal",
                                           "window_strides"};

// The rest of the line without a location's alias, if that is short.
std::string_view TailText(std::string_view rest) {
  constexpr size_t kLongestTail = 1024;
  constexpr std::string_view kLocation = " loc(#loc";
  const size_t size = rest.substr(0, kLongestTail).find('\n');
  if (size == std::string_view::npos) return {};
  std::string_view line = rest.substr(0, size);
  if (!line.ends_with(')')) return line;
  std::string_view before = line.substr(0, size - 1);
  while (!before.empty() && IsDigit(before.back())) before.remove_suffix(1);
  if (!before.ends_with(kLocation)) return line;
  return before.substr(0, before.size() - kLocation.size());
}

// Whether what is next cannot be more of the op before it.
bool AtEndOfOp(Scanner& scanner) {
  const char next = scanner.Peek();
  return next == '%' || next == '}' || next == '"' || StartsWord(next);
}

}  // namespace

OpReader::OpReader(Scanner& scanner, Tree& tree)
    : scanner_(scanner),
      tree_(tree),
      reader_(scanner, tree),
      names_(NumOpFormats()),
      function_name_(tree.Name("func.func")),
      binding_numbers_("%", scanner.text().size()) {}

void OpReader::ReadFile() {
  Block top;
  while (!scanner_.AtEnd()) {
    if (scanner_.Peek() == '#' || scanner_.Peek() == '!') {
      reader_.ReadAliasDefinition();
    } else if (scanner_.Peek() == '{') {
      reader_.ReadResources();
    } else if (Op* op = ReadOp()) {
      Tree::Append(top, op);
    }
  }
  reader_.ResolveResources();

  const OpName* name = tree_.Name("builtin.module");
  Op* module = top.first;
  if (module == nullptr || module != top.last || module->name != name) {
    module = tree_.NewOp(name, {}, {});
    module->regions = tree_.Keep<Block>({&top, 1});
  } else if (module->regions.size() != 1) {
    scanner_.Refuse(scanner_.text().data() + module->offset,
                    "a module must have one region");
  }
  tree_.set_module(module);
}

std::string_view OpReader::ReadValueName() {
  const char* const start = scanner_.Mark();
  if (!scanner_.Try('%')) scanner_.Expected("a value, such as '%0'");
  scanner_.Suffix();
  return {start, scanner_.position()};
}

void OpReader::Bind(const Binding& binding) {
  if (!scanner_.ok()) return;
  uint32_t& number = binding_numbers_[binding.name];
  if (number != 0)
    return scanner_.Refuse(binding.name.data(), binding.name,
                           " is defined twice");
  bindings_.push_back(binding);
  number = bindings_.size();
}

void OpReader::ReadOperand(Draft& op) {
  const std::string_view name = ReadValueName();
  const int64_t index = scanner_.Try('#') ? scanner_.Digits() : 0;
  if (!scanner_.ok()) return;
  const uint32_t number = binding_numbers_[name];
  if (number == 0)
    return scanner_.Refuse(name.data(), name, " is not defined before its use");
  const Binding& binding = bindings_[number - 1];
  if (binding.first < first_in_function_)
    return scanner_.Refuse(name.data(), name, " is outside of this function");
  if (index >= binding.count) {
    return scanner_.Refuse(name.data(), name, " has no result #", index,
                           ", since it has only ", binding.count);
  }
  op.operands.push_back(binding.first + index);
  op.operand_places.push_back(name.data());
}

// A comma after the last one is left for the format.
void OpReader::ReadOperands(Draft& op) {
  while (scanner_.Peek() == '%') {
    ReadOperand(op);
    const char* const end = scanner_.position();
    if (!scanner_.Try(',')) return;
    if (scanner_.Peek() != '%') return scanner_.MoveTo(end);
  }
}

void OpReader::CheckOperands(const Draft& op) {
  if (op.operand_types.size() != op.operands.size()) {
    return scanner_.Refuse(op.start, "this op has ", op.operands.size(),
                           " operands, but types for ",
                           op.operand_types.size());
  }
  for (size_t i = 0; i < op.operands.size(); ++i) {
    const Type* type = tree_.TypeOf(op.operands[i]);
    if (op.operand_types[i] == type) continue;
    return scanner_.Refuse(op.operand_places[i], "this value has the type ",
                           TypeText(type), ", but is used as ",
                           TypeText(op.operand_types[i]));
  }
}

Steps OpReader::ReadOpName(Draft& op) {
  const char* const start = scanner_.Mark();
  const bool is_generic = scanner_.Peek() == '"';
  const std::string_view name =
      is_generic ? reader_.ReadString() : scanner_.Word("an op");
  const OpFormat* format = FindOpFormat(name);
  if (format != nullptr && (!is_generic || format->name == name)) {
    const OpName*& known = names_[format->index];
    if (known == nullptr) known = tree_.Name(format->name);
    op.name = known;
  } else if (DialectOf(name) == "vhlo") {
    scanner_.Refuse(start,
                    "VHLO is read only as a portable artifact, not as text");
  } else if (is_generic) {
    op.name = tree_.Name(name);
  }
  if (is_generic) return GenericSteps();
  if (format == nullptr || format->steps.empty()) {
    scanner_.Refuse(start, "the op '", name,
                    "' is unknown, or has only the generic syntax, in which "
                    "its name is quoted");
    return {};
  }
  // A constant of another type than its value's has that syntax unquoted.
  if (scanner_.Adjacent('(') && name.ends_with(".constant"))
    return GenericSteps();
  return format->steps;
}

Op* OpReader::ReadOp() {
  Draft draft{.start = scanner_.Mark()};
  absl::InlinedVector<Binding, 1> results;
  uint64_t num_results = 0;
  if (scanner_.Peek() == '%') {
    do {
      Binding& result = results.emplace_back(Binding{.name = ReadValueName()});
      if (scanner_.Try(':')) {
        const int64_t count = scanner_.Digits();
        if (count == 0 || count > std::numeric_limits<uint32_t>::max())
          scanner_.Refuse(result.name.data(), "no op has ", count, " results");
        result.count = count;
      }
      num_results += result.count;
    } while (scanner_.Try(','));
    scanner_.Expect('=');
  }
  const Steps steps = ReadOpName(draft);
  if (!scanner_.ok()) return nullptr;
  ReadSteps(steps, draft);
  const Location location = reader_.TryLocation();
  if (!scanner_.ok()) return nullptr;
  CheckOperands(draft);
  if (!results.empty() && num_results != draft.result_types.size()) {
    scanner_.Refuse(draft.start, "this op has ", draft.result_types.size(),
                    " results, but names for ", num_results);
  }

  Op* op = tree_.NewOp(draft.name, draft.operands, draft.result_types);
  op->location = location;
  op->offset = draft.start - scanner_.text().data();
  if (!draft.attributes.empty()) {
    Modernize(draft);
    op->attributes = reader_.KeepSorted(draft.attributes, draft.start);
  }
  if (!draft.regions.empty()) op->regions = tree_.Keep<Block>(draft.regions);
  if (draft.has_implied_body)
    op->regions[0].first->location = op->regions[0].last->location = location;
  Value next = op->first_result;
  for (Binding& result : results) {
    result.first = next;
    next += result.count;
    Bind(result);
  }
  return op;
}

void OpReader::Modernize(Draft& op) {
  for (auto& [name, value] : op.attributes) {
    if (value->kind != Attribute::Kind::kElements || name == "value") continue;
    const Literal* literal = value->literal;
    const std::string_view dialect = DialectOf(op.name->text);
    if (literal != nullptr && (dialect == "stablehlo" || dialect == "chlo") &&
        literal->rank() <= 1 && literal->element_count() <= kMaxRank &&
        (literal->type() == ElementType::kS64 ||
         literal->type() == ElementType::kPred) &&
        absl::c_linear_search(kOnceDense, name)) {
      value = reader_.NewIntegers(literal->ToInts(), literal->type());
    }
  }
}

void OpReader::ReadSteps(Steps steps, Draft& op) {
  for (size_t i = 0; i < steps.size(); i += 1 + steps[i].group_size) {
    const Step& step = steps[i];
    switch (step.directive) {
      case Directive::kLiteral:
        if (step.text != " ") scanner_.Expect(step.text);
        break;
      case Directive::kOperand:
        ReadOperand(op);
        break;
      case Directive::kOperands:
        ReadOperands(op);
        break;
      case Directive::kTail:
        return ReadTail(steps.subspan(i + 1), op);
      case Directive::kGroup:
        if (Steps group = steps.subspan(i + 1, step.group_size);
            reader_.EnterGroup(group)) {
          ReadSteps(group, op);
        }
        break;
      default:
        ReadStep(step, op);
    }
  }
}

void OpReader::ReadTail(Steps steps, Draft& op) {
  const char* const start = scanner_.Mark();
  const std::string_view text = TailText(scanner_.rest());
  const char* const end = start + text.size();
  const TailKey key(steps.data(), op.operands.size(), text);
  if (const auto found = tails_.find(key); found != tails_.end()) {
    scanner_.MoveTo(end);
    if (AtEndOfOp(scanner_)) {
      const Tail& tail = found->second;
      for (const Type* type : tail.operand_types)
        op.operand_types.push_back(type);
      for (const Type* type : tail.result_types)
        op.result_types.push_back(type);
      for (const NamedAttribute& attribute : tail.attributes)
        op.attributes.push_back(attribute);
      return;
    }
    scanner_.MoveTo(start);
  }
  const size_t num_before = op.attributes.size();
  ReadSteps(steps, op);
  // Looking for more of the op may have skipped blanks after it.
  const char* const reached = scanner_.Mark();
  if (text.empty() || !op.regions.empty() || reached < end) return;
  scanner_.MoveTo(end);
  if (scanner_.Mark() == reached) {
    tails_.emplace(
        key,
        Tail{tree_.Keep<const Type*>(op.operand_types),
             tree_.Keep<const Type*>(op.result_types),
             tree_.Keep(NamedAttributes(op.attributes).subspan(num_before))});
  }
  scanner_.MoveTo(reached);
}

void OpReader::ReadStep(const Step& step, Draft& op) {
  switch (step.directive) {
    case Directive::kValue:
      op.attributes.push_back({step.text, reader_.ReadValue(step)});
      break;
    case Directive::kAttributes:
      if (scanner_.Peek() == '{' && !scanner_.rest().starts_with("{-#"))
        reader_.ReadDictionary(op.attributes);
      break;
    case Directive::kKeywordAttributes:
      if (scanner_.Try("attributes")) reader_.ReadDictionary(op.attributes);
      break;
    case Directive::kProperties:
      if (scanner_.Peek() == '[')
        scanner_.Refuse(scanner_.position(), "branches are not supported");
      if (!scanner_.Try('<')) break;
      reader_.ReadDictionary(op.attributes);
      scanner_.Expect('>');
      break;
    case Directive::kRegion:
      ReadRegion(op);
      break;
    case Directive::kRegions:
      do {
        ReadRegion(op);
      } while (scanner_.Try(','));
      break;
    case Directive::kBody: {
      const Arguments arguments = ReadArguments();
      ReadRegion(op, &arguments);
      break;
    }
    default:
      if (GivesTypes(step.directive)) {
        ReadTypes(step.directive, op);
      } else {
        ReadIrregular(step.directive, op);
      }
  }
}

void OpReader::ReadTypes(Directive directive, Draft& op) {
  TypeList& operands = op.operand_types;
  TypeList& results = op.result_types;
  if (directive == Directive::kResultTypes) return reader_.ReadTypes(results);
  if (directive == Directive::kOperandTypes) return reader_.ReadTypes(operands);
  if (directive == Directive::kPairwise) {
    reader_.ReadTypes(operands);
    results = operands;
    return;
  }
  if (directive == Directive::kFunctional || scanner_.Peek() == '(')
    return reader_.ReadSignature(operands, results);

  const char* const start = scanner_.Mark();
  const Type* type = reader_.ReadType();
  if (!scanner_.ok()) return;
  const size_t count = op.operands.size();
  const Type* element = IsTensor(type) ? type->parts[0] : nullptr;
  if (directive == Directive::kSame) {
    operands.assign(count, type);
  } else if (directive == Directive::kTuple) {
    if (type->kind != Type::Kind::kTuple)
      return scanner_.Refuse(start, "expected a tuple type");
    operands.assign(type->parts.begin(), type->parts.end());
  } else if (directive == Directive::kSelect) {
    scanner_.Expect(',');
    const Type* chosen = reader_.ReadType();
    operands = {type, chosen, chosen};
    type = chosen;
  } else if (element == nullptr) {
    return scanner_.Refuse(start, "expected a tensor type");
  } else if (directive == Directive::kComplex) {
    if (!IsComplex(element->element))
      return scanner_.Refuse(start, "expected a tensor of complex numbers");
    const Type* component = reader_.Element(ComponentType(element->element));
    Type real = *type;
    real.parts = {&component, 1};
    operands.assign(count, tree_.Intern(real));
  } else if (directive == Directive::kFromElements) {
    operands.assign(count, element);
  } else {
    operands.assign(count, reader_.Index());
    operands[0] = type;
    type = directive == Directive::kDim ? reader_.Index() : element;
  }
  results.push_back(type);
}

OpReader::Argument OpReader::ReadArgument(FieldList* attributes) {
  Argument argument{.name = ReadValueName()};
  scanner_.Expect(':');
  argument.type = reader_.ReadType();
  if (attributes != nullptr && scanner_.Peek() == '{')
    reader_.ReadDictionary(*attributes);
  argument.location = reader_.TryLocation();
  return argument;
}

OpReader::Arguments OpReader::ReadArguments() {
  Arguments arguments;
  scanner_.Expect('(');
  scanner_.List(')', [&] { arguments.push_back(ReadArgument()); });
  return arguments;
}

Block OpReader::NewBlock(const Arguments& arguments) {
  Block block{.first_argument = static_cast<Value>(tree_.num_values()),
              .num_arguments = static_cast<uint32_t>(arguments.size())};
  for (const Argument& argument : arguments)
    Bind({argument.name, tree_.NewValues({argument.type})});
  if (absl::c_any_of(arguments,
                     [](const Argument& a) { return a.location != nullptr; })) {
    const auto locations = tree_.NewArray<Location>(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i)
      locations[i] = arguments[i].location;
    block.argument_locations = locations;
  }
  return block;
}

void OpReader::ReadRegion(Draft& op, const Arguments* arguments) {
  // One level is kept for the module that may have to be put around all.
  if (region_depth_ + 1 >= kMaxNesting) {
    return scanner_.Refuse(scanner_.Mark(), "regions are nested ", kMaxNesting,
                           " deep here");
  }
  ++region_depth_;
  const size_t outer_bindings = bindings_.size();
  const Value outer_first = first_in_function_;
  if (op.name == function_name_) first_in_function_ = tree_.num_values();

  scanner_.Expect('{');
  Arguments declared;
  if ((arguments == nullptr || arguments->empty()) && scanner_.Try('^')) {
    scanner_.Suffix();
    if (arguments == nullptr && scanner_.Peek() == '(')
      declared = ReadArguments();
    scanner_.Expect(':');
  }
  Block block = NewBlock(arguments != nullptr ? *arguments : declared);
  while (scanner_.ok() && !scanner_.Try('}')) {
    if (scanner_.Peek() == '^') {
      scanner_.Refuse(scanner_.position(),
                      "a region may have only one block, and this is another");
    } else if (Op* inner = ReadOp()) {
      Tree::Append(block, inner);
    }
  }
  op.regions.push_back(block);

  for (; bindings_.size() > outer_bindings; bindings_.pop_back())
    binding_numbers_[bindings_.back().name] = 0;
  first_in_function_ = outer_first;
  --region_depth_;
}

}  // namespace hlopipe::mir::text_internal
