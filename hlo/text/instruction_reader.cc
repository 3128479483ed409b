#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/suggest.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/legacy_opcodes.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/legacy.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/module_reader.h"
#include "hlo/text/recent_texts.h"
#include "hlo/text/source_map.h"
#include "hlo/verify/shape_inference.h"

namespace hlopipe::text_internal {
namespace {

// The opcode of `-start` and its kin, which `name` is then stripped of.
std::optional<Opcode> ConsumeAsyncSuffix(std::string_view& name) {
  if (absl::ConsumeSuffix(&name, "-start")) return Opcode::kAsyncStart;
  if (absl::ConsumeSuffix(&name, "-update")) return Opcode::kAsyncUpdate;
  if (absl::ConsumeSuffix(&name, "-done")) return Opcode::kAsyncDone;
  return std::nullopt;
}

bool CanBeAsync(Opcode opcode) {
  return opcode != Opcode::kParameter && opcode != Opcode::kConstant &&
         !Name(opcode).starts_with("async-");
}

// Whether `shape` is made of at most `budget` shapes, which it uses up.
bool FitsIn(Shape shape, int64_t& budget) {
  --budget;
  return budget >= 0 && absl::c_all_of(shape.elements(), [&](Shape element) {
           return FitsIn(element, budget);
         });
}

// As in XLA, the shape in front of an operand need not say what is dynamic.
bool Describes(Shape written, Shape actual) {
  return Compatible(written, actual) ||
         (written.type() == actual.type() && written.dims() == actual.dims() &&
          absl::c_equal(written.elements(), actual.elements(), Describes));
}

ComparisonType OwnOrder(ElementType type) {
  if (IsFloat(type) || IsComplex(type)) return ComparisonType::kFloat;
  return IsSigned(type) ? ComparisonType::kSigned : ComparisonType::kUnsigned;
}

}  // namespace

void ModuleReader::ReadInstruction(Scope& scope) {
  Draft draft(context_);
  const char* const start = draft.start = scanner_.Mark();
  const bool may_be_keyword = scanner_.Peek() == 'R';
  std::string_view name = scanner_.Name("an instruction");
  const bool is_root =
      may_be_keyword && name == "ROOT" && scanner_.Peek() != '=';
  if (is_root) {
    if (const Instruction* root = scope.computation->root())
      scanner_.Refuse(start, "'", root->name(), "' is already the ROOT");
    draft.start = scanner_.Mark();
    name = scanner_.Name("an instruction");
  }
  if (name.size() > kMaxStringSize)
    scanner_.Fail(start, ResourceExhausted("this name is too long"));
  const NameParts parts = NameParts::Of(name);
  const uint32_t hash = scope.names.Prepare(parts);
  scanner_.Expect('=');
  ReadHead(draft);
  ReadArguments(scope, draft);
  ReadAttributes(scope, draft);
  Instruction* instruction = Add(scope, draft, parts);
  if (instruction == nullptr) return;
  if (!scope.names.Insert(parts, hash, instruction))
    scanner_.Refuse(draft.start, "'", name, "' is defined twice");
  if (is_root) module_.SetRoot(scope.computation, instruction);
}

// The shape and the opcode.
void ModuleReader::ReadHead(Draft& draft) {
  const std::string_view text = UpToNearby('(', scanner_.rest());
  const char* const end = text.data() + text.size();
  auto& [known_text, head] = heads_.SlotFor(text);
  if (!text.empty() && known_text == text) {
    draft.shape = head.shape;
    draft.opcode = head.opcode;
    draft.spelling = text.substr(text.size() - Name(head.opcode).size());
    return scanner_.Seek(end);
  }
  draft.shape = ReadResultShape();
  ReadOpcode(draft);
  if (scanner_.position() == end && !draft.has_rare_opcode) {
    known_text = text;
    head = {draft.shape, draft.opcode};
  }
}

// Null if it is left out, as in `y = negate(x)`.
Shape ModuleReader::ReadResultShape() {
  const std::string_view word = scanner_.PeekWord();
  const bool is_opcode = !word.empty() && word != "b" &&
                         scanner_.rest().substr(word.size()).starts_with('(');
  return is_opcode ? Shape() : shapes_.Read();
}

// `add(f32[] negate(x), y)`. A comma ends it, so it has no attributes.
Instruction* ModuleReader::ReadNestedInstruction(Scope& scope,
                                                 const char* start,
                                                 Shape shape) {
  if (!Descend()) return nullptr;
  Draft draft(context_);
  draft.start = start;
  draft.shape = shape;
  ReadOpcode(draft);
  ReadArguments(scope, draft);
  --depth_;
  return unnamed_.emplace_back(Add(scope, draft));
}

// What stands in the parentheses.
void ModuleReader::ReadArguments(Scope& scope, Draft& draft) {
  draft.operand_list = scanner_.Mark();
  if (!draft.shape && (draft.opcode == Opcode::kConstant || draft.wrapped)) {
    scanner_.Refuse(draft.spelling.data(), draft.spelling,
                    " needs a shape in front of it");
  }
  if (draft.opcode == Opcode::kConstant) {
    ReadConstant(draft);
  } else if (draft.opcode == Opcode::kParameter) {
    scanner_.Expect('(');
    draft.properties.Set(field::kParameterNumber, scanner_.Int(0));
    scanner_.Expect(')');
  } else {
    scanner_.List('(', ')',
                  [&] { draft.operands.push_back(ReadOperand(scope)); });
  }
}

void ModuleReader::ReadOpcode(Draft& draft) {
  draft.spelling = scanner_.Word("an opcode");
  if (const std::optional<Opcode> opcode = OpcodeNamed(draft.spelling)) {
    draft.opcode = *opcode;
  } else if (scanner_.ok()) {
    draft.has_rare_opcode = true;
    ReadRareOpcode(draft);
  }
}

void ModuleReader::ReadRareOpcode(Draft& draft) {
  std::string_view stem = draft.spelling;
  const std::optional<Opcode> async = ConsumeAsyncSuffix(stem);
  const std::optional<Opcode> wrapped = OpcodeNamed(stem);
  if (async && wrapped && CanBeAsync(*wrapped)) {
    draft.opcode = *async;
    draft.wrapped = wrapped;
  } else if (const auto legacy = LegacyOpcodeNamed(draft.spelling)) {
    draft.opcode = legacy->opcode;
    if (!legacy->direction) return;
    draft.properties.Set(field::kDirection, *legacy->direction);
    draft.given.set(static_cast<int>(Field::kDirection));
  } else if (options_.allow_unknown) {
    draft.properties.Set(field::kUnknownOpcode, draft.spelling);
  } else {
    std::vector<std::string_view> names;
    for (const OpcodeInfo& info : kOpcodes) names.push_back(info.name);
    names.pop_back();
    scanner_.Refuse(draft.spelling.data(), "unknown opcode '", draft.spelling,
                    "' (--allow-unknown keeps it)",
                    DidYouMean(draft.spelling, names));
  }
}

void ModuleReader::ReadConstant(Draft& draft) {
  if (!scanner_.ok()) return;
  const Shape shape = draft.shape;
  const auto read = [&] { return ReadConstantValue(shape); };
  const Properties value = shape.is_scalar()
                               ? scalars_[static_cast<int>(shape.type())].Get(
                                     scanner_, scanner_.PeekThrough(')'), read)
                               : read();
  if (value.empty()) return;
  draft.properties.Set(field::kLiteral, value.Get(field::kLiteral));
  // As in XLA, a value that is written out has no dynamic dimensions.
  if (shape.is_array() && shape.is_dynamic())
    draft.shape =
        Shape::Array(context_, shape.type(), shape.dims(), shape.layout());
}

// With its parentheses. The result is empty if it is elided.
Properties ModuleReader::ReadConstantValue(Shape shape) {
  scanner_.Expect('(');
  // Older XLA repeats the shape of an array.
  if (scanner_.Peek() != '(' && shapes_.AtShape()) {
    const char* const start = scanner_.Mark();
    const Shape repeated = shapes_.ReadBeforeElements();
    if (scanner_.ok() && !Compatible(repeated, shape))
      scanner_.Refuse(start, "the constant is declared as ", shape);
  }
  const std::optional<Literal> literal = ReadElements(scanner_, shape);
  scanner_.Expect(')');
  if (!scanner_.ok() || !literal) return {};
  return Properties::Of(context_, field::kLiteral,
                        context_.InternLiteral(*literal));
}

Instruction* ModuleReader::ReadOperand(Scope& scope) {
  const char* const start = scanner_.Mark();
  const bool is_name = scanner_.Peek() == '%';
  const Shape declared =
      !is_name && shapes_.AtShape() ? shapes_.Read() : Shape();
  const std::string_view name = scanner_.Name("an operand");
  if (!is_name && scanner_.Peek() == '(') {
    scanner_.Seek(name.data());
    return ReadNestedInstruction(scope, start, declared);
  }
  Instruction* operand = FindInstruction(scope, name);
  std::string_view spelling = name;
  if (scanner_.Peek() == '#') {
    operand = ReadElementIndices(scope, start, operand);
    spelling = {name.data(), scanner_.position()};
  }
  if (declared && scanner_.ok() && !Describes(declared, operand->shape())) {
    scanner_.Refuse(start, "'", spelling, "' is ", operand->shape(), ", not ",
                    declared);
  }
  return operand;
}

// The `#1#0` of `%p#1#0`. Each index stands for a get-tuple-element.
Instruction* ModuleReader::ReadElementIndices(Scope& scope, const char* start,
                                              Instruction* value) {
  while (scanner_.Eat('#')) {
    const char* const at = scanner_.Mark();
    const int64_t index = scanner_.Int(0);
    if (!scanner_.ok()) return nullptr;
    const Shape tuple = value->shape();
    if (!tuple.is_tuple() || index >= std::ssize(tuple.elements())) {
      scanner_.Refuse(at, tuple, " has no element with index ", index);
      return nullptr;
    }
    Instruction*& element = scope.elements[{value->id(), index}];
    if (element == nullptr) {
      Draft draft(context_);
      draft.start = draft.operand_list = start;
      draft.opcode = Opcode::kGetTupleElement;
      draft.shape = tuple.element(index);
      draft.operands = {value};
      draft.properties.Set(field::kTupleIndex, index);
      draft.given.set(static_cast<int>(Field::kTupleIndex));
      element = unnamed_.emplace_back(Add(scope, draft));
    }
    value = element;
  }
  return value;
}

Instruction* ModuleReader::FindInstruction(const Scope& scope,
                                           std::string_view name) {
  if (Instruction* found = scope.names.Find(NameParts::Of(name))) return found;
  if (!scanner_.ok()) return nullptr;
  std::vector<std::string_view> names;
  for (const Instruction* known : scope.computation->instructions()) {
    if (scope.names.Find(module_.NameOf(known)) == known)
      names.push_back(known->name());
  }
  scanner_.Refuse(name.data(), "'", name, "' is not defined above in '",
                  scope.computation->name(), "'", DidYouMean(name, names));
  return nullptr;
}

void ModuleReader::CheckArity(Opcode opcode, std::string_view spelling,
                              size_t operands) {
  const int arity = Info(opcode).arity;
  if (arity == OpcodeInfo::kVariadic || std::cmp_equal(arity, operands)) return;
  scanner_.Refuse(spelling.data(), spelling, " takes ", arity,
                  arity == 1 ? " operand" : " operands", ", found ", operands);
}

void ModuleReader::CheckCompleteness(const Draft& draft) {
  // A `sine-update` may still bring what its `sine-start` lacks.
  CheckArity(draft.opcode, draft.spelling, draft.operands.size());
  const OpcodeInfo& info = Info(draft.written_opcode());
  for (const FieldUse& use : info.fields) {
    if (use.presence == FieldUse::kRequired && !draft.has(use.field)) {
      scanner_.Refuse(draft.spelling.data(), draft.spelling,
                      " needs the attribute '", Info(use.field).name, "'");
    }
  }
  if (draft.written_opcode() == Opcode::kConditional) {
    const bool by_index = draft.has(Field::kBranchComputations);
    if (draft.has(Field::kTrueComputation) == by_index ||
        draft.has(Field::kFalseComputation) == by_index ||
        draft.callees.empty()) {
      scanner_.Refuse(draft.spelling.data(),
                      "conditional needs either 'true_computation' and "
                      "'false_computation', or 'branch_computations'");
    }
  }
  if (draft.callees.size() > kMaxCallees) {
    scanner_.Fail(draft.start, ResourceExhausted("an instruction has at most ",
                                                 kMaxCallees, " callees"));
  }
  if (module_.instruction_count() + draft.operands.size() >= kMaxInstructions) {
    scanner_.Fail(draft.start,
                  ResourceExhausted("a module has at most ", kMaxInstructions,
                                    " instructions"));
  }
}

// Where the default of a field depends on the operands.
void ModuleReader::ApplyDefaults(Draft& draft) {
  if (draft.operands.empty()) return;
  if (draft.has(Field::kComparisonType) &&
      draft.properties.Build().Get(field::kComparisonType) ==
          OwnOrder(draft.operands[0]->type())) {
    draft.properties.Clear(Field::kComparisonType);
  }
  if (draft.written_opcode() == Opcode::kOutfeed &&
      !draft.has(Field::kOutfeedShape)) {
    draft.properties.Set(field::kOutfeedShape, draft.operands[0]->shape());
  }
  if (draft.opcode == Opcode::kMap && !draft.has(Field::kDimensions))
    draft.properties.Set(field::kDimensions,
                         Sequence(draft.operands[0]->shape().rank()));
}

void ModuleReader::InferResultShape(Draft& draft) {
  const absl::StatusOr<Shape> shape =
      InferShape(context_, {draft.opcode,
                            {},
                            draft.operands,
                            draft.properties.Build(),
                            draft.callees});
  // Tuples of tuples could otherwise double in size with each line.
  int64_t budget = 256 + std::ssize(draft.operands);
  if (shape.ok() && FitsIn(*shape, budget)) {
    draft.shape = *shape;
  } else {
    scanner_.Refuse(draft.spelling.data(), "cannot infer the shape of this ",
                    draft.spelling, ": ",
                    shape.ok() ? "it is too large to be left out"
                               : shape.status().message());
  }
}

Instruction* ModuleReader::Add(Scope& scope, Draft& draft, NameParts name) {
  CheckCompleteness(draft);
  if (!scanner_.ok()) return nullptr;
  ApplyDefaults(draft);
  if (!draft.unknown_fields.empty())
    draft.properties.Set(field::kUnknownFields, draft.unknown_fields);
  if (!draft.shape) InferResultShape(draft);
  if (draft.opcode != draft.written_opcode()) WrapInAsyncComputation(draft);
  if (!scanner_.ok()) return nullptr;

  Instruction* instruction =
      module_.AddNamedInstruction(scope.computation,
                                  {draft.opcode, draft.shape, draft.operands,
                                   draft.properties.Build(), draft.callees},
                                  name);
  Sharding& sharding = draft.annotations.sharding;
  if (!sharding.empty()) sharding = SpreadOverLeaves(sharding, draft.shape);
  module_.SetAnnotations(instruction, draft.annotations);
  if (draft.wrapped) ContinueAsyncOperation(instruction);
  for (Instruction* predecessor : draft.control_predecessors)
    module_.AddControlEdge(predecessor, instruction);
  if (draft.opcode == Opcode::kParameter)
    scope.parameters.emplace_back(instruction, draft.start);
  if (options_.source_map != nullptr) {
    const char* const text = scanner_.text().data();
    options_.source_map->Record(instruction->id(), draft.start - text,
                                draft.operand_list - text);
  }
  return instruction;
}

}  // namespace hlopipe::text_internal
