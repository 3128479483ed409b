#include "hlo/stablehlo/locations.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/notation.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {
namespace {

using Kind = mir::Attribute::Kind;
using mir::Location;

// MLIR recurses on call sites. The innermost frames are written.
constexpr size_t kMaxWrittenFrames = 100;
// Locations share their parts, so a few bytes can stand for any number of
// frames or names. The first ones are read.
constexpr int kMaxReadFrames = 256;
constexpr int kMaxReadParts = 256;
constexpr size_t kMaxJoinedNameSize = 4096;

// Ids count from 1.
template <typename T>
const T* Find(const std::vector<T>& table, int32_t id) {
  return id >= 1 && id <= table.size() ? &table[id - 1] : nullptr;
}

bool Is(Location location, Kind kind) {
  return location != nullptr && location->kind == kind;
}

Location Child(Location location) {
  return location->items.empty() ? nullptr : location->items[0];
}

bool IsFrame(Location location) {
  return Is(location, Kind::kNameLocation) &&
         Is(Child(location), Kind::kFileLocation);
}

// Line, column, last line and last column; 0 if the position has none.
int32_t Number(Location position, size_t i) {
  if (i >= position->integers.size()) return 0;
  return static_cast<int32_t>(std::clamp<int64_t>(
      position->integers[i], 0, std::numeric_limits<int32_t>::max()));
}

// What a location says, apart from its stack.
struct Summary {
  void Add(Location location, bool is_named = false) {
    if (location == nullptr || ++parts > kMaxReadParts) return;
    if (location->kind == Kind::kFileLocation) {
      position = location;
    } else if (location->kind == Kind::kCallLocation) {
      Add(Child(location), is_named);
    } else if (location->kind == Kind::kFusedLocation) {
      for (const Location item : location->items) Add(item, is_named);
    } else if (location->kind == Kind::kNameLocation) {
      // TensorFlow appends the function to a node's name.
      const std::string_view text =
          location->text.substr(0, location->text.find('@'));
      if (text.ends_with(':')) {
        if (type.empty()) type = text.substr(0, text.size() - 1);
      } else if (!is_named) {
        names.push_back(text);
      }
      Add(Child(location), is_named || !text.ends_with(':'));
    }
  }

  std::string_view type;
  absl::InlinedVector<std::string_view, 2> names;
  Location position = nullptr;
  int parts = 0;
};

// The calls or the frame inside the op's type and name; null if there is none.
Location StackOf(Location location) {
  bool is_named = false;
  for (; Is(location, Kind::kNameLocation); location = Child(location)) {
    if (is_named && IsFrame(location)) return location;
    is_named |= !location->text.ends_with(':');
  }
  return Is(location, Kind::kCallLocation) ? location : nullptr;
}

bool IsPlainName(std::string_view name) {
  return !absl::StrContains(name, '@') && !name.ends_with(':');
}

// Whether the position that is written for it is read as the same.
bool HasPlainPosition(const OpMetadata& metadata) {
  const auto [line, end_line, column, end_column] =
      std::array{metadata.source_line, metadata.source_end_line,
                 metadata.source_column, metadata.source_end_column};
  if (metadata.source_file.empty())
    return (line | end_line | column | end_column) == 0;
  if (metadata.stack_frame_id != 0 ||
      (line | end_line | column | end_column) < 0)
    return false;
  return end_line == 0 ? end_column == 0
                       : end_line != line || end_column != column;
}

}  // namespace

std::string_view NameIn(Location location) {
  Summary summary;
  summary.Add(location);
  return summary.names.empty() ? "" : summary.names[0];
}

std::string Describe(Location location) {
  Summary summary;
  summary.Add(location);
  std::string text;
  if (!summary.names.empty()) text = absl::StrCat("\"", summary.names[0], "\"");
  if (const Location position = summary.position)
    absl::StrAppend(&text, text.empty() ? "" : ", ", position->text, ":",
                    Number(position, 0), ":", Number(position, 1));
  return text.empty() ? "an unknown location" : text;
}

// --- Writing.

Location LocationWriter::Of(Metadata metadata) {
  if (metadata.empty()) return nullptr;
  Location& location = known_[metadata];
  if (location == nullptr) location = Convert(metadata.fields());
  return location;
}

std::string LocationWriter::Unsaid(Metadata metadata) {
  OpMetadata fields = metadata.fields();
  const bool has_stack = Stack(fields.stack_frame_id) != nullptr;
  if (IsPlainName(fields.op_name) && IsPlainName(fields.op_type) &&
      HasPlainPosition(fields) && fields.deduplicated_name.empty() &&
      fields.scheduling_name.empty() && fields.rare == nullptr &&
      (has_stack ? !fields.op_name.empty() : fields.stack_frame_id == 0))
    return "";
  if (!frames_.frames.empty())
    fields.stack_frame_id = has_stack ? kStackInLocation : 0;
  std::string text;
  AppendMetadata(fields, text);
  return text;
}

Location LocationWriter::Convert(const OpMetadata& metadata) {
  Location location = Stack(metadata.stack_frame_id);
  if (location == nullptr && !metadata.source_file.empty()) {
    location = Position(metadata.source_file,
                        {.line = metadata.source_line,
                         .end_line = metadata.source_end_line,
                         .column = metadata.source_column,
                         .end_column = metadata.source_end_column});
  }
  if (!metadata.op_name.empty()) location = Named(metadata.op_name, location);
  if (!metadata.op_type.empty())
    location =
        Named(tree_.KeepString(absl::StrCat(metadata.op_type, ":")), location);
  return location;
}

Location LocationWriter::Stack(int32_t frame_id) {
  const auto [known, is_new] = stacks_.try_emplace(frame_id);
  if (!is_new) return known->second;
  std::vector<Location> stack;
  for (const auto* frame = Find(frames_.frames, frame_id);
       frame != nullptr && stack.size() < kMaxWrittenFrames &&
       Find(frames_.locations, frame->location_id) != nullptr;
       frame = Find(frames_.frames, frame->parent_frame_id))
    stack.push_back(Frame(frame->location_id));
  if (stack.empty()) return nullptr;
  Location caller = stack.back();
  for (stack.pop_back(); !stack.empty(); stack.pop_back()) {
    Location& call = calls_[{stack.back(), caller}];
    if (call == nullptr)
      call = tree_.NewAttribute(
          {.kind = Kind::kCallLocation,
           .items = tree_.Keep<Location>({stack.back(), caller})});
    caller = call;
  }
  return known->second = caller;
}

Location LocationWriter::Frame(int32_t location_id) {
  Location& frame = places_[location_id];
  if (frame != nullptr) return frame;
  const auto name = [&](const std::vector<std::string>& names, int32_t id) {
    const std::string* found = Find(names, id);
    return found != nullptr ? std::string_view(*found) : "";
  };
  const StackFrameIndex::Location& place =
      *Find(frames_.locations, location_id);
  return frame = Named(
             name(frames_.function_names, place.function_name_id),
             Position(name(frames_.file_names, place.file_name_id), place));
}

// An end of 0 is one that is not known.
Location LocationWriter::Position(std::string_view file,
                                  const StackFrameIndex::Location& place) {
  DimVector numbers = {std::max(place.line, 0), std::max(place.column, 0)};
  if (place.end_line > 0)
    numbers.insert(numbers.end(),
                   {place.end_line, std::max(place.end_column, 0)});
  return tree_.NewAttribute({.kind = Kind::kFileLocation,
                             .text = file,
                             .integers = tree_.Keep<int64_t>(numbers)});
}

Location LocationWriter::Named(std::string_view name, Location child) {
  return tree_.NewAttribute(
      {.kind = Kind::kNameLocation,
       .text = name,
       .items = tree_.Keep<Location>({&child, child != nullptr ? 1U : 0U})});
}

// --- Reading.

LocationReader::LocationReader(const mir::Tree& tree, Context& context,
                               StackFrameIndex& frames)
    : context_(context),
      frames_(frames),
      known_(tree.num_attributes()),
      ids_(tree.num_attributes()) {}

Metadata LocationReader::Convert(Location location) {
  Summary summary;
  summary.Add(location);
  OpMetadata metadata = {.op_type = summary.type};
  if (summary.names.size() == 1) {
    metadata.op_name = summary.names[0];
  } else {
    name_.clear();
    for (const std::string_view name : summary.names) {
      if (!name_.empty() && name_.size() + name.size() >= kMaxJoinedNameSize)
        break;
      absl::StrAppend(&name_, name_.empty() ? "" : ";", name);
    }
    metadata.op_name = name_;
  }
  metadata.stack_frame_id = FrameId(StackOf(location), 0);
  if (const Location position = summary.position;
      position != nullptr && metadata.stack_frame_id == 0) {
    metadata.source_file = position->text;
    metadata.source_line = Number(position, 0);
    metadata.source_column = Number(position, 1);
    metadata.source_end_line = Number(position, 2);
    metadata.source_end_column = Number(position, 3);
  }
  return Metadata::Get(context_, metadata);
}

int32_t LocationReader::InnermostFrame(Location location) {
  if (const Location stack = StackOf(location)) return FrameId(stack, 0);
  while (Is(location, Kind::kNameLocation) && !IsFrame(location))
    location = Child(location);
  return FrameId(location, 0);
}

int32_t LocationReader::FrameId(Location stack, int32_t parent) {
  if (depths_[parent] >= kMaxReadFrames) return parent;
  if (IsFrame(stack)) {
    const int32_t place = PlaceId(stack);
    int32_t& id = frame_ids_[{place, parent}];
    if (id != 0) return id;
    frames_.frames.push_back({place, parent});
    depths_.push_back(depths_[parent] + 1);
    return id = static_cast<int32_t>(frames_.frames.size());
  }
  if (!Is(stack, Kind::kCallLocation)) return parent;
  if (parent == 0 && ids_[stack->id] != 0) return ids_[stack->id];
  if (const auto known = other_calls_.find({stack->id, parent});
      known != other_calls_.end())
    return known->second;
  const int32_t id = FrameId(stack->items[0], FrameId(stack->items[1], parent));
  return (parent == 0 && id != 0 ? ids_[stack->id]
                                 : other_calls_[{stack->id, parent}]) = id;
}

int32_t LocationReader::PlaceId(Location frame) {
  if (ids_[frame->id] != 0) return ids_[frame->id];
  const auto name_id = [](std::string_view name, NameIds& ids,
                          std::vector<std::string>& table) {
    int32_t& id = ids[name];
    if (id != 0) return id;
    table.emplace_back(name);
    return id = static_cast<int32_t>(table.size());
  };
  const Location position = Child(frame);
  // As in MLIR, a point is a range that ends where it starts.
  const size_t end = position->integers.size() > 2 ? 2 : 0;
  const std::array<int32_t, 6> key = {
      name_id(position->text, file_ids_, frames_.file_names),
      name_id(frame->text, function_ids_, frames_.function_names),
      Number(position, 0),
      Number(position, end),
      Number(position, 1),
      Number(position, end + 1)};
  int32_t& id = place_ids_[key];
  if (id == 0) {
    frames_.locations.push_back(
        {key[0], key[1], key[2], key[3], key[4], key[5]});
    id = static_cast<int32_t>(frames_.locations.size());
  }
  return ids_[frame->id] = id;
}

}  // namespace hlopipe::stablehlo_internal
