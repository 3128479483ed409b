#include "compiler/mlir/locations.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module_config.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace hlopipe::stablehlo_internal {
namespace {

// MLIR recurses on call sites. The innermost frames are kept.
constexpr size_t kMaxFrames = 100;

// Ids count from 1.
template <typename T>
const T* Find(const std::vector<T>& table, int32_t id) {
  return id >= 1 && id <= table.size() ? &table[id - 1] : nullptr;
}

// An end of 0 is one that is not known.
mlir::Location Range(mlir::StringAttr file,
                     const StackFrameIndex::Location& place) {
  const int line = std::max(place.line, 0), column = std::max(place.column, 0);
  if (place.end_line <= 0) return mlir::FileLineColLoc::get(file, line, column);
  return mlir::FileLineColRange::get(file, line, column, place.end_line,
                                     std::max(place.end_column, 0));
}

}  // namespace

mlir::Location Locations::Of(Metadata metadata) {
  mlir::LocationAttr& location = known_[metadata];
  if (!location) location = Convert(metadata.fields());
  return location;
}

mlir::Location Locations::Convert(const OpMetadata& metadata) {
  mlir::Location location = builder_.getUnknownLoc();
  if (const mlir::LocationAttr stack = Stack(metadata.stack_frame_id)) {
    location = stack;
  } else if (!metadata.source_file.empty()) {
    location = Range(builder_.getStringAttr(metadata.source_file),
                     {.line = metadata.source_line,
                      .end_line = metadata.source_end_line,
                      .column = metadata.source_column,
                      .end_column = metadata.source_end_column});
  }
  if (!metadata.op_name.empty())
    location =
        mlir::NameLoc::get(builder_.getStringAttr(metadata.op_name), location);
  if (!metadata.op_type.empty())
    location = mlir::NameLoc::get(
        builder_.getStringAttr(absl::StrCat(metadata.op_type, ":")), location);
  return location;
}

mlir::LocationAttr Locations::Stack(int32_t frame_id) {
  const auto [known, is_new] = stacks_.try_emplace(frame_id);
  if (!is_new) return known->second;
  llvm::SmallVector<mlir::Location> stack;
  for (const auto* frame = Find(frames_.frames, frame_id);
       frame != nullptr && stack.size() < kMaxFrames;
       frame = Find(frames_.frames, frame->parent_frame_id)) {
    if (const auto* place = Find(frames_.locations, frame->location_id)) {
      stack.push_back(Frame(*place));
    } else {
      break;
    }
  }
  if (stack.size() == 1) known->second = stack[0];
  if (stack.size() > 1)
    known->second =
        mlir::CallSiteLoc::get(stack[0], llvm::ArrayRef(stack).drop_front());
  return known->second;
}

mlir::Location Locations::Frame(const StackFrameIndex::Location& place) {
  const auto name = [&](const std::vector<std::string>& names, int32_t id) {
    const std::string* found = Find(names, id);
    return builder_.getStringAttr(found ? std::string_view(*found) : "");
  };
  return mlir::NameLoc::get(
      name(frames_.function_names, place.function_name_id),
      Range(name(frames_.file_names, place.file_name_id), place));
}

}  // namespace hlopipe::stablehlo_internal
