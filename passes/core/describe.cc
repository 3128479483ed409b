#include "passes/core/describe.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"

namespace hlopipe {
namespace {

// The tables of a stack frame index count from 1. Null if there is no such row.
template <typename T>
const T* Row(const std::vector<T>& table, int32_t id) {
  return id >= 1 && id <= std::ssize(table) ? &table[id - 1] : nullptr;
}

}  // namespace

SourceLine SourceOf(const Instruction* instruction) {
  const OpMetadata metadata = instruction->metadata().fields();
  const StackFrameIndex& index =
      instruction->parent()->module().config().stack_frames;
  const auto* frame = Row(index.frames, metadata.stack_frame_id);
  const auto* place =
      frame ? Row(index.locations, frame->location_id) : nullptr;
  const auto* file =
      place ? Row(index.file_names, place->file_name_id) : nullptr;
  if (file == nullptr || !metadata.source_file.empty())
    return {metadata.source_file, metadata.source_line};
  return {*file, place->line};
}

std::string DescribeWithSource(const Instruction* instruction) {
  const Computation* parent = instruction->parent();
  std::string line =
      absl::StrCat(instruction->name(), " = ", instruction->shape(), " ",
                   instruction->opcode(), " in ", parent->name());
  const OpMetadata metadata = instruction->metadata().fields();
  if (!metadata.op_name.empty())
    absl::StrAppend(&line, ", from ", metadata.op_name);
  if (const SourceLine source = SourceOf(instruction); !source.file.empty())
    absl::StrAppend(&line, ", at ", source.file, ":", source.line);
  if (!instruction->attributes().empty())
    absl::StrAppend(&line, ", with ", instruction->attributes().ToString());
  return line;
}

}  // namespace hlopipe
