#include "hlo/text/printer.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "hlo/base/out_of_memory.h"
#include "hlo/base/side_task.h"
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
      : job_(module, options),
        buffer_(buffer),
        out_(buffer.text()),
        lines_(job_, buffer) {}

  void WriteModule() {
    AppendModuleLine(
        job_.module, job_.options.layouts,
        [](const Module& nested) { return PrintModule(nested); }, out_);
    if (job_.options.metadata)
      AppendStackFrames(job_.module.config().stack_frames, out_);
    for (const Computation* computation : PrintOrder(job_.module)) {
      if (!buffer_.Drain()) return;
      out_ += '\n';
      WriteComputation(computation);
      out_ += '\n';
    }
  }

  void WriteComputation(const Computation* computation) {
    lines_.WriteHeading(computation);
    out_ += " {\n";
    if (buffer_.has_sink() && computation->size() >= kLinesWorthSharing) {
      WriteOnTwoCores(computation);
    } else {
      lines_.WriteLines(computation->first(), computation->size());
    }
    out_ += '}';
    if (!computation->execution_thread().empty()) {
      out_ += ", execution_thread=";
      AppendQuoted(computation->execution_thread(), out_);
    }
  }

 private:
  static constexpr size_t kLinesWorthSharing = 8192;

  // In each round this thread takes some lines, and another those after them.
  // The sink hears only from this one, which therefore takes fewer.
  void WriteOnTwoCores(const Computation* computation) {
    const size_t own = std::min<size_t>(computation->size() / 12, 4096);
    TextBuffer side_buffer;
    LinePrinter side_lines(job_, side_buffer);
    std::string finished;  // The other thread's lines of the round before.
    const Instruction* next = computation->first();
    while (next != nullptr && buffer_.Drain()) {
      const Instruction* const first = next;
      for (size_t i = 0; i < own && next != nullptr; ++i) next = next->next();
      bool side_completes = false;
      SideTask task([&] {
        side_completes = CompletesInMemory([&] {
          next = side_lines.WriteLines(next, 2 * own, /*bounded=*/true);
        });
      });
      // A failed allocation must not leave this frame while the task runs.
      const bool completes = CompletesInMemory([&] {
        buffer_.HandOn(finished);
        lines_.WriteLines(first, own);
      });
      task.Wait();
      if (!completes || !side_completes) return buffer_.Fail(OutOfMemory());
      finished.clear();
      std::swap(finished, side_buffer.text());
    }
    buffer_.HandOn(finished);
  }

  const PrintJob job_;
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
  const text_internal::PrintJob job(instruction->parent()->module(), options);
  text_internal::LinePrinter(job, buffer).WriteInstruction(instruction);
  return std::move(buffer.text());
}

std::string PrintLiteral(const Literal& literal) {
  TextBuffer buffer;
  AppendTypedLiteral(literal, /*with_layouts=*/false, buffer);
  return std::move(buffer.text());
}

}  // namespace hlopipe
