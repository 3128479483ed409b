#include "hlo/text/printer.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/append.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/notation.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/append.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/field_text.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/module_header.h"
#include "hlo/text/record_text.h"
#include "hlo/text/text_buffer.h"
#include "hlo/text/unknown_text.h"

namespace hlopipe {
namespace text_internal {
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

// Callees first. What the input had after its entry stays there: XLA renames
// instructions whose names recur, and does so in the order of the text.
std::vector<Computation*> PrintOrder(const Module& module) {
  std::vector<Computation*> order = module.ComputationsInPostOrder();
  const Computation* entry = module.entry();
  if (order.size() < 2 || order.back() != entry) return order;
  auto place = order.end() - 1;
  if (place[-1]->id() < entry->id()) return order;
  std::vector<bool> called(module.computation_id_limit());
  for (const Instruction* instruction : entry->instructions()) {
    for (const Computation* callee : instruction->callees())
      called[callee->id()] = true;
  }
  while (place != order.begin() && place[-1]->id() > entry->id() &&
         !called[place[-1]->id()])
    --place;
  std::rotate(place, order.end() - 1, order.end());
  return order;
}

// Runs ahead of a walk over a computation, and fetches what its text needs.
class Lookahead {
 public:
  explicit Lookahead(const Computation* computation)
      : next_(computation->first()) {
    constexpr int kLead = 8;
    for (int i = 0; i < kLead; ++i) Step();
  }

  void Step() {
    if (next_ == nullptr) return;
    // A name lies behind its instruction, and neighbours mostly lie in order.
    for (const Instruction* operand : next_->operands())
      FetchLines(operand, /*offset=*/64, /*count=*/2);
    FetchLines(next_, /*offset=*/2048, /*count=*/6);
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

class Printer {
 public:
  Printer(const Module& module, const PrintOptions& options, TextBuffer& buffer)
      : module_(module),
        options_(options),
        buffer_(buffer),
        out_(buffer.text()) {
    if (options.canonical_names || options.style == Style::kCanonical)
      NumberEverything();
  }

  void WriteModule() {
    AppendModuleLine(
        module_, options_.layouts,
        [](const Module& nested) { return PrintModule(nested); }, out_);
    if (options_.metadata)
      AppendStackFrames(module_.config().stack_frames, out_);
    for (const Computation* computation : PrintOrder(module_)) {
      if (!buffer_.Drain()) return;
      out_ += '\n';
      WriteComputation(computation);
      out_ += '\n';
    }
  }

  void WriteComputation(const Computation* computation) {
    if (computation == module_.entry()) out_ += "ENTRY ";
    WriteName(computation);
    if (options_.style == Style::kLong && computation->root() != nullptr)
      WriteSignature(computation);
    out_ += " {\n";
    Lookahead lookahead(computation);
    for (const Instruction* instruction : computation->instructions()) {
      if (!buffer_.Drain()) return;
      lookahead.Step();
      out_ += "  ";
      if (instruction == computation->root()) out_ += "ROOT ";
      WriteInstruction(instruction);
      out_ += '\n';
    }
    out_ += '}';
    if (!computation->execution_thread().empty()) {
      out_ += ", execution_thread=";
      AppendQuoted(computation->execution_thread(), out_);
    }
  }

  void WriteInstruction(const Instruction* instruction) {
    WriteName(instruction);
    out_ += " = ";
    WriteShape(instruction->shape(), options_.layouts);
    out_ += ' ';
    out_ += instruction->is(Opcode::kUnknown)
                ? instruction->Get(field::kUnknownOpcode)
                : Name(instruction->opcode());
    out_ += '(';
    WriteArguments(instruction);
    out_ += ')';
    if (!instruction->is(Opcode::kConstant)) {
      for (const FieldUse& use : Info(instruction->opcode()).fields)
        WriteField(instruction, use);
    }
    WriteUnknownFields(instruction);
    WriteAnnotations(instruction);
  }

 private:
  // --- Names.

  void NumberEverything() {
    instruction_numbers_.resize(module_.instruction_id_limit());
    computation_numbers_.resize(module_.computation_id_limit());
    uint32_t computations = 0;
    for (const Computation* computation : module_.ComputationsInPostOrder()) {
      computation_numbers_[computation->id()] = computations++;
      std::array<uint32_t, kNumOpcodes> counts = {};
      for (const Instruction* instruction : computation->instructions()) {
        instruction_numbers_[instruction->id()] =
            counts[static_cast<int>(instruction->opcode())]++;
      }
    }
  }

  void WriteSigil(std::string_view name) {
    if (options_.style == Style::kLong || IsReservedWord(name)) out_ += '%';
  }

  void WriteBareName(const Instruction* instruction) {
    if (instruction_numbers_.empty()) {
      out_ += instruction->name();
      return;
    }
    absl::StrAppend(&out_,
                    instruction->is(Opcode::kUnknown)
                        ? "unknown"
                        : Name(instruction->opcode()),
                    ".", instruction_numbers_[instruction->id()]);
  }

  void WriteName(const Instruction* instruction) {
    WriteSigil(instruction_numbers_.empty() ? instruction->name() : "");
    WriteBareName(instruction);
  }

  std::string NameOf(const Computation* computation) const {
    if (computation_numbers_.empty()) return std::string(computation->name());
    if (computation == module_.entry()) return "main";
    return absl::StrCat("computation.",
                        computation_numbers_[computation->id()]);
  }

  void WriteName(const Computation* computation) {
    const std::string name = NameOf(computation);
    WriteSigil(name);
    out_ += name;
  }

  template <typename Named>
  void WriteNames(absl::Span<Named* const> list) {
    out_ += '{';
    AppendList(list, ", ", out_, [&](const Named* named) { WriteName(named); });
    out_ += '}';
  }

  // --- Values that recur are formatted once.

  void WriteShape(Shape shape, bool with_layout) {
    std::string& text = shapes_[with_layout ? 1 : 0][shape];
    if (text.empty()) {
      if (with_layout) {
        shape.AppendWithLayout(text);
      } else {
        text = shape.ToString();
      }
    }
    out_ += text;
  }

  void WriteAttributes(AttributeSet attributes) {
    std::string& text = attribute_sets_[attributes];
    if (text.empty()) {
      text = ", frontend_attributes=";
      AppendAttributeSet(attributes, text);
    }
    out_ += text;
  }

  void WriteSharding(Sharding sharding) {
    std::string& text = shardings_[sharding];
    if (text.empty()) AppendSharding(sharding, text);
    out_ += text;
  }

  void WriteGroups(ReplicaGroups groups) {
    std::string& text = groups_[groups];
    if (text.empty()) AppendText(groups, text);
    out_ += text;
  }

  // --- The parts of computations and instructions.

  void WriteSignature(const Computation* computation) {
    out_ += " (";
    AppendList(computation->parameters(), ", ", out_,
               [&](const Instruction* parameter) {
                 WriteBareName(parameter);
                 out_ += ": ";
                 WriteShape(parameter->shape(), /*with_layout=*/false);
               });
    out_ += ") -> ";
    WriteShape(computation->root()->shape(), /*with_layout=*/false);
  }

  void WriteArguments(const Instruction* instruction) {
    if (instruction->is(Opcode::kParameter))
      return AppendInt(instruction->Get(field::kParameterNumber), out_);
    if (instruction->is(Opcode::kConstant))
      return WriteConstant(instruction->literal());
    for (size_t i = 0; i < instruction->num_operands(); ++i) {
      if (i > 0) out_ += ", ";
      if (i > 0 && i % 5 == 0 && options_.style == Style::kLong)
        absl::StrAppend(&out_, "/*index=", i, "*/");
      if (options_.style == Style::kCanonical) {
        WriteShape(instruction->operand(i)->shape(), options_.layouts);
        out_ += ' ';
      }
      WriteName(instruction->operand(i));
    }
  }

  void WriteConstant(const Literal* literal) {
    if (literal == nullptr ||
        (!options_.large_constants && IsLarge(*literal))) {
      out_ += kElidedElements;
    } else {
      AppendElements(*literal, buffer_);
    }
  }

  void WriteKey(std::string_view key) {
    out_ += ", ";
    out_ += key;
    out_ += '=';
  }

  void WriteField(const Instruction* instruction, FieldUse use) {
    const FieldInfo& info = Info(use.field);
    if (info.kind == FieldKind::kCallee || info.kind == FieldKind::kCallees) {
      const auto callees = CalleesOf(instruction, info);
      if (callees.empty()) return;
      WriteKey(info.name);
      return info.kind == FieldKind::kCallee ? WriteName(callees[0])
                                             : WriteNames(callees);
    }
    const Properties properties = instruction->properties();
    if (info.name.empty() ||
        (use.presence == FieldUse::kOptional && !properties.Has(use.field)))
      return;
    WriteKey(info.name);
    if (use.field == Field::kReplicaGroups && properties.Has(use.field))
      return WriteGroups(properties.Get(field::kReplicaGroups));
    AppendField(use.field, properties, buffer_);
  }

  void WriteCommonField(const Instruction* instruction, Field field) {
    if (instruction->properties().Has(field)) WriteField(instruction, {field});
  }

  void WriteUnknownFields(const Instruction* instruction) {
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
  void WriteAnnotations(const Instruction* instruction) {
    if (!instruction->sharding().empty()) {
      WriteKey("sharding");
      WriteSharding(instruction->sharding());
    }
    if (!instruction->attributes().empty())
      WriteAttributes(instruction->attributes());
    if (instruction->has_control_edges() &&
        !instruction->control_predecessors().empty()) {
      WriteKey("control-predecessors");
      WriteNames(instruction->control_predecessors());
    }
    WriteCommonField(instruction, Field::kStatistics);
    WriteCommonField(instruction, Field::kOriginalValue);
    if (options_.metadata && !instruction->metadata().empty()) {
      out_ += ", metadata=";
      AppendMetadata(instruction->metadata().fields(), out_);
    }
    WriteCommonField(instruction, Field::kBackendConfig);
  }

  const Module& module_;
  const PrintOptions& options_;
  TextBuffer& buffer_;
  std::string& out_;
  // Without and with layouts.
  std::array<absl::flat_hash_map<Shape, std::string>, 2> shapes_;
  absl::flat_hash_map<AttributeSet, std::string> attribute_sets_;
  absl::flat_hash_map<Sharding, std::string> shardings_;
  absl::flat_hash_map<ReplicaGroups, std::string> groups_;
  // By id; empty unless names are canonical.
  std::vector<uint32_t> instruction_numbers_;
  std::vector<uint32_t> computation_numbers_;
};

}  // namespace
}  // namespace text_internal

using text_internal::Printer;
using text_internal::TextBuffer;

std::string PrintModule(const Module& module, const PrintOptions& options) {
  TextBuffer buffer;
  Printer(module, options, buffer).WriteModule();
  return std::move(buffer.text());
}

absl::Status PrintModule(
    const Module& module, const PrintOptions& options,
    absl::FunctionRef<absl::Status(std::string_view)> sink) {
  TextBuffer buffer(sink);
  Printer(module, options, buffer).WriteModule();
  return buffer.Finish();
}

std::string PrintComputation(const Computation* computation,
                             const PrintOptions& options) {
  TextBuffer buffer;
  Printer(computation->module(), options, buffer).WriteComputation(computation);
  return std::move(buffer.text());
}

std::string PrintInstruction(const Instruction* instruction,
                             const PrintOptions& options) {
  TextBuffer buffer;
  Printer(instruction->parent()->module(), options, buffer)
      .WriteInstruction(instruction);
  return std::move(buffer.text());
}

std::string PrintLiteral(const Literal& literal) {
  TextBuffer buffer;
  AppendTypedLiteral(literal, /*with_layouts=*/false, buffer);
  return std::move(buffer.text());
}

}  // namespace hlopipe
