#include "passes/legalize/report.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"

namespace hlopipe {
namespace {

// The tables of a stack frame index count from 1. Null if there is no such row.
template <typename T>
const T* Row(const std::vector<T>& table, int32_t id) {
  return id >= 1 && id <= std::ssize(table) ? &table[id - 1] : nullptr;
}

// "file:line", or nothing.
std::string SourceLine(const OpMetadata& metadata,
                       const StackFrameIndex& index) {
  if (!metadata.source_file.empty())
    return absl::StrCat(metadata.source_file, ":", metadata.source_line);
  const auto* frame = Row(index.frames, metadata.stack_frame_id);
  const auto* place =
      frame ? Row(index.locations, frame->location_id) : nullptr;
  const auto* file =
      place ? Row(index.file_names, place->file_name_id) : nullptr;
  return file ? absl::StrCat(*file, ":", place->line) : "";
}

std::string Describe(const Instruction* instruction) {
  const Computation* parent = instruction->parent();
  std::string line =
      absl::StrCat(instruction->name(), " = ", instruction->shape(), " ",
                   instruction->opcode(), " in ", parent->name());
  const OpMetadata metadata = instruction->metadata().fields();
  if (!metadata.op_name.empty())
    absl::StrAppend(&line, ", from ", metadata.op_name);
  const std::string source =
      SourceLine(metadata, parent->module().config().stack_frames);
  if (!source.empty()) absl::StrAppend(&line, ", at ", source);
  if (!instruction->attributes().empty())
    absl::StrAppend(&line, ", with ", instruction->attributes().ToString());
  return line;
}

}  // namespace

std::string ReportOnIllegal(absl::Span<const Leftover> leftovers) {
  if (leftovers.empty()) return "";
  absl::btree_map<std::string, std::string> lists;
  for (const auto& [illegality, obstacle] : leftovers)
    absl::StrAppend(
        &lists[absl::StrCat(illegality.ToString(), ", and ", obstacle)],
        "\n    ", Describe(illegality.instruction));
  std::string report = absl::StrCat(
      leftovers.size(),
      leftovers.size() == 1 ? " instruction stays" : " instructions stay",
      " illegal");
  for (const auto& [reasons, list] : lists)
    absl::StrAppend(&report, "\n  ", reasons, ":", list);
  return report;
}

}  // namespace hlopipe
