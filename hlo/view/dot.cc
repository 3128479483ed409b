#include "hlo/view/dot.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/view/coloring.h"
#include "utf8_validity.h"

namespace hlopipe {
namespace {

// Graphviz refuses strings of 16 KB, and far shorter ones make a poor picture.
constexpr size_t kMaxLineLength = 64;
constexpr size_t kMaxAttributesShown = 8;

// The number of bytes in the first character of `text`; 0 if it is not UTF-8.
size_t Utf8Length(std::string_view text) {
  for (size_t length = 1; length <= 4; ++length) {
    if (utf8_range::IsStructurallyValid(text.substr(0, length))) return length;
  }
  return 0;
}

// One line of a quoted label. Graphviz reads both backslash escapes and HTML
// entities there.
std::string Escape(std::string_view text) {
  std::string line;
  for (size_t shown = 0; !text.empty() && shown < kMaxLineLength; ++shown) {
    const char c = text[0];
    const size_t length = absl::ascii_isascii(c) ? 1 : Utf8Length(text);
    const std::string_view character =
        text.substr(0, std::max<size_t>(length, 1));
    // XML, and so SVG, has no place for these.
    const bool is_illegal = absl::ascii_iscntrl(c) || character == "\uFFFE" ||
                            character == "\uFFFF";
    if (c == '"' || c == '\\') {
      line.append({'\\', c});
    } else if (c == '&') {
      line += "&amp;";
    } else if (absl::ascii_isspace(c)) {
      line += ' ';
    } else {
      line += length == 0 || is_illegal ? "\uFFFD" : character;
    }
    text.remove_prefix(character.size());
  }
  if (!text.empty()) line += "...";
  return line;
}

std::string Label(const Instruction* instruction) {
  const std::string_view opcode = instruction->is(Opcode::kUnknown)
                                      ? instruction->Get(field::kUnknownOpcode)
                                      : Name(instruction->opcode());
  std::string label = absl::StrCat(
      Escape(instruction->name()), "\\n",
      Escape(absl::StrCat(opcode, " ", instruction->shape().ToString())));
  size_t shown = 0;
  for (const auto& [key, value] : instruction->attributes()) {
    if (shown++ == kMaxAttributesShown) return label + "\\n...";
    absl::StrAppend(&label, "\\n",
                    Escape(absl::StrCat(key.view(), "=", value.view())));
  }
  return label;
}

class DotWriter {
 public:
  explicit DotWriter(std::string key) : key_(std::move(key)) {}

  std::string Write(const Module& module) && {
    absl::StrAppend(
        &out_, "digraph hlo {\n  label=\"", Escape(module.name()), "\";\n",
        R"(  graph [labelloc=t, fontname=Helvetica, fontsize=12, style=rounded, color="#8c959f"];
  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=10];
  edge [color="#57606a", arrowsize=0.7, fontname=Helvetica, fontsize=8];
)");
    const std::vector<Computation*> order = module.ComputationsInPostOrder();
    for (const Computation* computation : order) WriteComputation(computation);
    // An edge inside a cluster would pull both its ends into it.
    for (const Computation* computation : order) {
      for (const Instruction* instruction : computation->instructions())
        WriteEdgesTo(instruction);
    }
    out_ += "}\n";
    return std::move(out_);
  }

 private:
  void WriteComputation(const Computation* computation) {
    absl::StrAppend(
        &out_, "  subgraph cluster_", computation->id(), " {\n    label=\"",
        computation == computation->module().entry() ? "ENTRY " : "",
        Escape(computation->name()), "\";\n");
    std::map<size_t, std::vector<const Instruction*>> groups;
    for (const Instruction* instruction : computation->instructions()) {
      if (const std::optional<std::string_view> value =
              instruction->attributes().Find(key_)) {
        const auto entry = numbers_.try_emplace(*value, numbers_.size()).first;
        groups[entry->second].push_back(instruction);
      } else {
        WriteNode(instruction, "    ");
      }
    }
    for (const auto& [number, members] : groups) WriteGroup(number, members);
    out_ += "  }\n";
  }

  // The instructions of one computation that have the value of that number.
  void WriteGroup(size_t number, absl::Span<const Instruction* const> members) {
    const std::string_view color = kPalette[number % kPalette.size()];
    const std::string_view value =
        members[0]->attributes().Find(key_).value_or("");
    absl::StrAppend(&out_, "    subgraph cluster_", members[0]->parent()->id(),
                    "_", number, " {\n      label=\"",
                    Escape(absl::StrCat(key_, "=", value)), "\"; color=\"",
                    color, "\"; penwidth=2;\n      node [fillcolor=\"", color,
                    "\"];\n");
    for (const Instruction* member : members) WriteNode(member, "      ");
    out_ += "    }\n";
  }

  void WriteNode(const Instruction* instruction, std::string_view indent) {
    absl::StrAppend(&out_, indent, "n", instruction->id(), " [label=\"",
                    Label(instruction), "\"",
                    instruction->is_root() ? ", peripheries=2" : "", "];\n");
  }

  void WriteEdgesTo(const Instruction* to) {
    for (size_t i = 0; i < to->num_operands(); ++i) {
      WriteEdge(
          to->operand(i), to,
          to->num_operands() > 1 ? absl::StrCat(" [headlabel=", i, "]") : "");
    }
    for (const Instruction* predecessor : to->control_predecessors())
      WriteEdge(predecessor, to, " [style=dotted]");
    for (const Computation* callee : to->callees()) {
      if (callee->root() != nullptr)
        WriteEdge(callee->root(), to, " [style=dashed]");
    }
  }

  void WriteEdge(const Instruction* from, const Instruction* to,
                 std::string_view style) {
    absl::StrAppend(&out_, "  n", from->id(), " -> n", to->id(), style, ";\n");
  }

  const std::string key_;
  // The values of the key, numbered in the order of their first use.
  absl::flat_hash_map<std::string_view, size_t> numbers_;
  std::string out_;
};

}  // namespace

std::string RenderDot(const Module& module, std::string_view color_by) {
  return DotWriter(ChooseColorKey(module, color_by)).Write(module);
}

}  // namespace hlopipe
