#include "hlo/text/printer.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "hlo/ir/append.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/text/line_printer.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/module_header.h"
#include "hlo/text/text_buffer.h"

namespace hlopipe {
namespace text_internal {
namespace {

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

class Printer {
 public:
  Printer(const Module& module, const PrintOptions& options, TextBuffer& buffer)
      : module_(module),
        options_(options),
        buffer_(buffer),
        out_(buffer.text()),
        lines_(module, options, buffer) {}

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
    lines_.WriteHeading(computation);
    out_ += " {\n";
    lines_.WriteLines(computation);
    out_ += '}';
    if (!computation->execution_thread().empty()) {
      out_ += ", execution_thread=";
      AppendQuoted(computation->execution_thread(), out_);
    }
  }

 private:
  const Module& module_;
  const PrintOptions& options_;
  TextBuffer& buffer_;
  std::string& out_;
  LinePrinter lines_;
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
  text_internal::LinePrinter(instruction->parent()->module(), options, buffer)
      .WriteInstruction(instruction);
  return std::move(buffer.text());
}

std::string PrintLiteral(const Literal& literal) {
  TextBuffer buffer;
  AppendTypedLiteral(literal, /*with_layouts=*/false, buffer);
  return std::move(buffer.text());
}

}  // namespace hlopipe
