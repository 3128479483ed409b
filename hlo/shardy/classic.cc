#include "hlo/shardy/classic.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/attributes.h"
#include "hlo/shardy/axis_sharding.h"

namespace hlopipe::shardy {
namespace {

using Kind = Sharding::Kind;

// The same devices from as few dimensions as can give them: none of size 1, and
// no two that follow each other both before and after the transpose.
absl::StatusOr<DeviceList> Simplest(const DeviceList& iota) {
  const Dims dims = iota.iota_dims();
  const DimVector strides = RowMajorStrides(dims);
  DimVector run_sizes, run_strides;
  for (const int64_t d : iota.iota_permutation()) {
    if (dims[d] == 1) continue;
    if (!run_sizes.empty() && run_strides.back() == strides[d] * dims[d]) {
      run_sizes.back() *= dims[d];
      run_strides.back() = strides[d];
    } else {
      run_sizes.push_back(dims[d]);
      run_strides.push_back(strides[d]);
    }
  }
  if (run_sizes.empty()) return DeviceList::Iota({1});
  DimVector major_first = Sequence(std::ssize(run_sizes));
  absl::c_sort(major_first, [&](int64_t a, int64_t b) {
    return run_strides[a] > run_strides[b];
  });
  DimVector sizes;
  for (const int64_t run : major_first) sizes.push_back(run_sizes[run]);
  return DeviceList::Iota(sizes, InversePermutation(major_first));
}

// The devices at `places`. Each `copies` in a row have the same tile, and XLA
// keeps those sorted.
absl::StatusOr<DeviceList> DevicesAt(const Mesh& mesh, const DeviceList& places,
                                     int64_t copies) {
  if (mesh.devices.empty()) return Simplest(places);
  std::vector<int64_t> ids(places.size());
  for (int64_t i = 0; i < places.size(); ++i) ids[i] = mesh.DeviceAt(places[i]);
  for (auto first = ids.begin(); first != ids.end(); first += copies)
    std::sort(first, first + copies);
  return DeviceList::Of(ids);
}

absl::StatusOr<Sharding> WithoutNote(Context& context,
                                     const NamedSharding& named,
                                     Unreduced unreduced) {
  const Mesh& mesh = named.mesh;
  absl::Span<const MeshAxisRef> partial;
  if (unreduced == Unreduced::kKept) partial = named.unreduced_axes;
  if (mesh.is_maximal()) return Sharding::Maximal(context, mesh.DeviceAt(0));
  if (!mesh.axes.empty() && named.manual_axes.size() == mesh.axes.size())
    return Sharding::OfKind(context, Kind::kManual);

  std::vector<MeshAxisRef> order;
  for (const NamedSharding::Dimension& dimension : named.dimensions)
    absl::c_copy(dimension.axes, std::back_inserter(order));
  absl::c_copy(named.manual_axes, std::back_inserter(order));
  absl::c_copy(partial, std::back_inserter(order));
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceList places,
                           mesh.Transpose(order, Mesh::OtherAxes::kLast));

  DimVector grid;
  for (const NamedSharding::Dimension& dimension : named.dimensions)
    grid.push_back(mesh.SizeOf(dimension.axes));
  const bool is_split = CheckedElementCount(grid) > 1;
  const int64_t copies = places.size() / mesh.SizeOf(order);
  std::vector<Kind> subgroups;
  for (const auto& [kind, size] :
       {std::pair(Kind::kManual, mesh.SizeOf(named.manual_axes)),
        std::pair(Kind::kUnreduced, mesh.SizeOf(partial)),
        std::pair(Kind::kReplicated, copies)}) {
    if (size == 1) continue;
    subgroups.push_back(kind);
    grid.push_back(size);
  }
  if (!is_split && subgroups.size() <= 1)
    return Sharding::OfKind(
        context, subgroups.empty() ? Kind::kReplicated : subgroups[0]);

  HLOPIPE_ASSIGN_OR_RETURN(DeviceList devices, DevicesAt(mesh, places, copies));
  if (subgroups.size() == 1 && copies > 1)
    return Sharding::PartlyReplicated(context, grid, std::move(devices));
  return Sharding::Tiled(context, grid, std::move(devices), subgroups);
}

// XLA takes any sharding whose text has the word "mesh" for a named one, and
// then will not give its module to the classic partitioner.
constexpr std::string_view kAttributeStart = "#sdy.sharding<mesh";
constexpr std::string_view kNoteStart = "sdy";

Metadata NoteEntry(Context& context, std::string_view text) {
  // What is left of the word is in the name of an axis, which has escapes.
  return Metadata::Get(
      context, {.op_type = absl::StrReplaceAll(text, {{"mesh", "mes\\68"}})});
}

absl::StatusOr<AxisSharding> ReadNote(absl::Span<const Metadata> note) {
  const std::string text = absl::StrCat(
      kAttributeStart, absl::StripPrefix(note[0].fields().op_type, kNoteStart),
      ">");
  mir::Tree tree;
  HLOPIPE_ASSIGN_OR_RETURN(const mir::Attribute* attribute,
                           mir::ParseAttributeText(text, tree));
  HLOPIPE_ASSIGN_OR_RETURN(AxisSharding sharding, ReadSharding(attribute, {}));
  if (note.size() == 1) return sharding;
  HLOPIPE_ASSIGN_OR_RETURN(
      attribute, mir::ParseAttributeText(note[1].fields().op_type, tree));
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<std::string_view> names,
                           ReadManualAxes(attribute));
  for (const std::string_view name : names) {
    HLOPIPE_ASSIGN_OR_RETURN(sharding.named.manual_axes.emplace_back().index,
                             FindAxis(sharding.named.mesh, name));
  }
  return sharding;
}

}  // namespace

absl::StatusOr<Sharding> ToClassic(Context& context,
                                   const AxisSharding& sharding,
                                   Unreduced unreduced) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sharding classic,
                           WithoutNote(context, sharding.named, unreduced));
  std::string text = ShardingText(sharding);
  text.replace(0, kAttributeStart.size(), kNoteStart).pop_back();
  std::vector<Metadata> note = {NoteEntry(context, text)};
  if (!sharding.named.manual_axes.empty())
    note.push_back(NoteEntry(context, ManualAxesText(sharding)));
  return classic.WithMetadata(note);
}

std::optional<AxisSharding> AxesOf(Context& context, Sharding classic) {
  if (classic.metadata().empty()) return std::nullopt;
  absl::StatusOr<AxisSharding> noted = ReadNote(classic.metadata());
  const Unreduced unreduced = classic.Involves(Kind::kUnreduced)
                                  ? Unreduced::kKept
                                  : Unreduced::kReplicated;
  if (!noted.ok() ||
      ToClassic(context, *noted, unreduced).value_or(Sharding()) != classic)
    return std::nullopt;
  return *std::move(noted);
}

absl::StatusOr<Sharding> InGroup(Context& context, int64_t group) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sharding unknown,
                           Sharding::OfKind(context, Kind::kUnknown));
  return unknown.WithGroup(ShardGroup{ShardGroup::Kind::kAs, group});
}

}  // namespace hlopipe::shardy
