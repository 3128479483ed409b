#include "hlo/text/line_printer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/base/attributes.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/append.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/notation.h"
#include "hlo/ir/properties.h"
#include "hlo/text/append.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/field_text.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/record_text.h"
#include "hlo/text/unknown_text.h"

namespace hlopipe::text_internal {
namespace {

using Style = PrintOptions::Style;

bool IsLarge(const Literal& literal) {
  constexpr int64_t kMostElementsShown = 10;
  return literal.element_count() > kMostElementsShown ||
         absl::c_any_of(literal.elements(), IsLarge);
}

// A conditional on a pred names its two branches, and any other lists them.
bool HasNamedBranches(const Instruction* instruction) {
  return instruction->callees().size() == 2 &&
         instruction->num_operands() > 0 &&
         instruction->operand(0)->type() == ElementType::kPred;
}

// Those of the callees that are written as `field`.
absl::Span<Computation* const> CalleesOf(const Instruction* instruction,
                                         const FieldInfo& field) {
  const bool is_list = field.kind == FieldKind::kCallees;
  const auto callees = instruction->callees();
  if (instruction->is(Opcode::kConditional) &&
      is_list == HasNamedBranches(instruction))
    return {};
  if (is_list) return callees;
  return callees.subspan(std::min<size_t>(field.default_value, callees.size()),
                         1);
}

// Runs ahead of a walk over a computation, and fetches what its text needs.
class Lookahead {
 public:
  explicit Lookahead(const Instruction* first) : next_(first) {
    constexpr int kLead = 8;
    for (int i = 0; i < kLead; ++i) Step();
  }

  void Step() {
    if (next_ == nullptr) return;
    // The name ends the record, and neighbours mostly lie in order.
    for (const Instruction* operand : next_->operands())
      FetchLines(operand, sizeof(Instruction) - 1, /*count=*/1);
    FetchLines(next_, /*offset=*/2048, /*count=*/5);
    next_ = next_->next();
  }

 private:
  static void FetchLines(const void* base, size_t offset, size_t count) {
    constexpr size_t kLine = 64;
    const char* const start = static_cast<const char*>(base) + offset;
    for (size_t i = 0; i < count; ++i) __builtin_prefetch(start + i * kLine);
  }

  const Instruction* next_;
};

}  // namespace

// Most pieces of a line have a few characters. To append each to a string costs
// more than to copy it, so they are gathered here first.
class LinePrinter::Scratch {
 public:
  explicit Scratch(std::string& out) : out_(out) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { Flush(); }

  ABSL_ATTRIBUTE_ALWAYS_INLINE void Put(std::string_view piece) {
    if (piece.size() > characters_.size() - size_) [[unlikely]] {
      Flush();
      out_ += piece;
      return;
    }
    absl::c_copy(piece, characters_.data() + size_);
    size_ += piece.size();
  }
  void PutNumber(int64_t number) { Put(absl::AlphaNum(number).Piece()); }
  ABSL_ATTRIBUTE_ALWAYS_INLINE void PutName(const NameParts& name) {
    Put(name.stem);
    if (!name.has_number()) return;
    constexpr size_t kRoom = 1 + std::numeric_limits<uint32_t>::digits10 + 1;
    if (kRoom > characters_.size() - size_) Flush();
    char* const dot = &characters_[size_];
    *dot = '.';
    size_ += std::to_chars(dot + 1, dot + kRoom, name.number).ptr - dot;
  }

  // Before anything else appends to the string.
  void Flush() {
    out_.append(characters_.data(), size_);
    size_ = 0;
  }

 private:
  std::string& out_;
  size_t size_ = 0;
  std::array<char, 4096> characters_;
};

LinePrinter::LinePrinter(const Module& module, const PrintOptions& options,
                         TextBuffer& buffer)
    : module_(module), options_(options), buffer_(buffer), out_(buffer.text()) {
  if (!options.canonical_names && options.style != Style::kCanonical) return;
  instruction_numbers_.resize(module.instruction_id_limit());
  computation_numbers_.resize(module.computation_id_limit());
  uint32_t computations = 0;
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    computation_numbers_[computation->id()] = computations++;
    std::array<uint32_t, kNumOpcodes> counts = {};
    for (const Instruction* instruction : computation->instructions()) {
      instruction_numbers_[instruction->id()] =
          counts[static_cast<int>(instruction->opcode())]++;
    }
  }
}

// --- Names and shapes.

inline NameParts LinePrinter::NameOf(const Instruction* instruction) const {
  if (instruction_numbers_.empty()) return module_.NameOf(instruction);
  return {instruction->is(Opcode::kUnknown) ? "unknown"
                                            : Name(instruction->opcode()),
          instruction_numbers_[instruction->id()]};
}

std::string LinePrinter::NameOf(const Computation* computation) const {
  if (computation_numbers_.empty()) return std::string(computation->name());
  if (computation == module_.entry()) return "main";
  return absl::StrCat("computation.", computation_numbers_[computation->id()]);
}

void LinePrinter::WriteName(const Instruction* instruction, Scratch& scratch) {
  const NameParts name = NameOf(instruction);
  if (options_.style == Style::kLong ||
      (!name.has_number() && IsReservedWord(name.stem)))
    scratch.Put("%");
  scratch.PutName(name);
}

void LinePrinter::WriteName(const Computation* computation) {
  const std::string name = NameOf(computation);
  if (options_.style == Style::kLong || IsReservedWord(name)) out_ += '%';
  out_ += name;
}

std::string_view LinePrinter::TextOf(Shape shape, bool with_layout) {
  std::string& text = shapes_[with_layout ? 1 : 0][shape];
  if (!text.empty()) return text;
  if (with_layout) {
    shape.AppendWithLayout(text);
  } else {
    text = shape.ToString();
  }
  return text;
}

// --- Lines.

void LinePrinter::WriteHeading(const Computation* computation) {
  if (computation == module_.entry()) out_ += "ENTRY ";
  WriteName(computation);
  if (options_.style != Style::kLong || computation->root() == nullptr) return;
  Scratch scratch(out_);
  scratch.Put(" (");
  for (size_t i = 0; i < computation->parameters().size(); ++i) {
    if (i > 0) scratch.Put(", ");
    scratch.PutName(NameOf(computation->parameter(i)));
    scratch.Put(": ");
    scratch.Put(
        TextOf(computation->parameter(i)->shape(), /*with_layout=*/false));
  }
  scratch.Put(") -> ");
  scratch.Put(TextOf(computation->root()->shape(), /*with_layout=*/false));
}

void LinePrinter::WriteLines(const Computation* computation) {
  constexpr size_t kRecentTails = 256;
  if (module_.instruction_count() > kRecentTails)
    recent_tails_.resize(kRecentTails);
  Lookahead lookahead(computation->first());
  Scratch scratch(out_);
  for (const Instruction* instruction : computation->instructions()) {
    if (!buffer_.Drain()) return;
    lookahead.Step();
    scratch.Put("  ");
    if (instruction == computation->root()) scratch.Put("ROOT ");
    WriteInstruction(instruction, scratch);
    scratch.Put("\n");
  }
}

void LinePrinter::WriteInstruction(const Instruction* instruction) {
  Scratch scratch(out_);
  WriteInstruction(instruction, scratch);
}

void LinePrinter::WriteInstruction(const Instruction* instruction,
                                   Scratch& scratch) {
  WriteName(instruction, scratch);
  scratch.Put(" = ");
  scratch.Put(TextOf(instruction->shape(), options_.layouts));
  scratch.Put(" ");
  scratch.Put(instruction->is(Opcode::kUnknown)
                  ? instruction->Get(field::kUnknownOpcode)
                  : Name(instruction->opcode()));
  scratch.Put("(");
  if (instruction->is(Opcode::kParameter)) {
    scratch.PutNumber(instruction->Get(field::kParameterNumber));
  } else if (instruction->is(Opcode::kConstant)) {
    scratch.Flush();
    WriteConstant(instruction->literal());
  } else {
    WriteOperands(instruction, scratch);
  }
  scratch.Put(")");

  Tail* const tail = SlotForTail(instruction);
  if (tail != nullptr && tail->opcode == instruction->opcode() &&
      tail->properties == instruction->properties() &&
      tail->annotations == instruction->annotations())
    return scratch.Put(tail->text);
  scratch.Flush();
  const size_t start = out_.size();
  WriteTail(instruction);
  // A literal may have been handed on in part.
  if (tail == nullptr || instruction->properties().Has(Field::kLiteral)) return;
  tail->opcode = instruction->opcode();
  tail->properties = instruction->properties();
  tail->annotations = instruction->annotations();
  tail->text.assign(out_, start);
}

void LinePrinter::WriteOperands(const Instruction* instruction,
                                Scratch& scratch) {
  for (size_t i = 0; i < instruction->num_operands(); ++i) {
    if (i > 0) scratch.Put(", ");
    if (i > 0 && i % 5 == 0 && options_.style == Style::kLong) {
      scratch.Put("/*index=");
      scratch.PutNumber(i);
      scratch.Put("*/");
    }
    if (options_.style == Style::kCanonical) {
      scratch.Put(TextOf(instruction->operand(i)->shape(), options_.layouts));
      scratch.Put(" ");
    }
    WriteName(instruction->operand(i), scratch);
  }
}

void LinePrinter::WriteConstant(const Literal* literal) {
  if (literal == nullptr || (!options_.large_constants && IsLarge(*literal))) {
    out_ += kElidedElements;
  } else {
    AppendElements(*literal, buffer_);
  }
}

// --- Tails.

// Null if its tail is not likely to recur, or depends on more than a Tail has.
LinePrinter::Tail* LinePrinter::SlotForTail(const Instruction* instruction) {
  if (recent_tails_.empty() || instruction->is(Opcode::kParameter) ||
      instruction->is(Opcode::kConstant) || !instruction->callees().empty() ||
      instruction->has_control_edges())
    return nullptr;
  const size_t hash =
      absl::HashOf(instruction->properties(), instruction->metadata(),
                   instruction->attributes()) +
      static_cast<size_t>(instruction->opcode());
  return &recent_tails_[hash & (recent_tails_.size() - 1)];
}

void LinePrinter::WriteTail(const Instruction* instruction) {
  if (!instruction->is(Opcode::kConstant)) {
    for (const FieldUse& use : Info(instruction->opcode()).fields)
      WriteField(instruction, use);
  }
  WriteUnknownFields(instruction);
  WriteAnnotations(instruction);
}

void LinePrinter::WriteKey(std::string_view key) {
  out_ += ", ";
  out_ += key;
  out_ += '=';
}

void LinePrinter::WriteField(const Instruction* instruction, FieldUse use) {
  const FieldInfo& info = Info(use.field);
  if (info.kind == FieldKind::kCallee || info.kind == FieldKind::kCallees) {
    const auto callees = CalleesOf(instruction, info);
    if (callees.empty()) return;
    WriteKey(info.name);
    if (info.kind == FieldKind::kCallee) return WriteName(callees[0]);
    out_ += '{';
    AppendList(callees, ", ", out_,
               [&](const Computation* callee) { WriteName(callee); });
    out_ += '}';
    return;
  }
  const Properties properties = instruction->properties();
  if (info.name.empty() ||
      (use.presence == FieldUse::kOptional && !properties.Has(use.field)))
    return;
  WriteKey(info.name);
  if (use.field != Field::kReplicaGroups || !properties.Has(use.field))
    return AppendField(use.field, properties, buffer_);
  const ReplicaGroups groups = properties.Get(field::kReplicaGroups);
  std::string& text = groups_[groups];
  if (text.empty()) AppendText(groups, text);
  out_ += text;
}

void LinePrinter::WriteCommonField(const Instruction* instruction,
                                   Field field) {
  if (instruction->properties().Has(field)) WriteField(instruction, {field});
}

void LinePrinter::WriteUnknownFields(const Instruction* instruction) {
  const std::string_view text = instruction->Get(field::kUnknownFields);
  if (text.empty()) return;
  size_t next = 0;
  out_ += ", ";
  out_ += ReplaceReferences(text, [&](std::string_view name) {
    return next < instruction->callees().size()
               ? NameOf(instruction->callee(next++))
               : std::string(name);
  });
}

// In XLA's order.
void LinePrinter::WriteAnnotations(const Instruction* instruction) {
  const auto& [metadata, attributes, sharding] = instruction->annotations();
  if (!sharding.empty()) {
    std::string& text = shardings_[sharding];
    if (text.empty()) AppendSharding(sharding, text);
    WriteKey("sharding");
    out_ += text;
  }
  if (!attributes.empty()) {
    std::string& text = attribute_sets_[attributes];
    if (text.empty()) AppendAttributeSet(attributes, text);
    out_ += ", frontend_attributes=";
    out_ += text;
  }
  if (instruction->has_control_edges() &&
      !instruction->control_predecessors().empty()) {
    WriteKey("control-predecessors");
    Scratch scratch(out_);
    std::string_view separator = "{";
    for (const Instruction* predecessor : instruction->control_predecessors()) {
      scratch.Put(std::exchange(separator, ", "));
      WriteName(predecessor, scratch);
    }
    scratch.Put("}");
  }
  WriteCommonField(instruction, Field::kStatistics);
  WriteCommonField(instruction, Field::kOriginalValue);
  if (options_.metadata && !metadata.empty()) {
    out_ += ", metadata=";
    AppendMetadata(metadata.fields(), out_);
  }
  WriteCommonField(instruction, Field::kBackendConfig);
}

}  // namespace hlopipe::text_internal
