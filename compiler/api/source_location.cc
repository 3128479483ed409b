#include "compiler/api/source_location.h"

#include <cstdint>

#include "hlo/ir/instruction.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"

namespace hlopipe {

SourceLocation SourceOf(const Instruction& instruction) {
  const OpMetadata metadata = instruction.metadata().fields();
  const StackFrameIndex& index =
      instruction.parent()->module().config().stack_frames;
  const auto find = [](const auto& table, int32_t id) {
    return id >= 1 && id <= std::ssize(table) ? &table[id - 1] : nullptr;
  };
  const auto* frame = find(index.frames, metadata.stack_frame_id);
  const auto* place =
      frame ? find(index.locations, frame->location_id) : nullptr;
  const auto* file =
      place ? find(index.file_names, place->file_name_id) : nullptr;
  if (file == nullptr || !metadata.source_file.empty())
    return {metadata.source_file, metadata.source_line};
  return {*file, place->line};
}

}  // namespace hlopipe
