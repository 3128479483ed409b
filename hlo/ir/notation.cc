#include "hlo/ir/notation.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/ir/append.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {
namespace {

using Kind = Sharding::Kind;

std::string RareFields(const RareMetadata& rare) {
  std::vector<std::string> fields;
  if (!rare.profile_types.empty())
    AppendInts(rare.profile_types, fields.emplace_back("profile_type="));
  if (rare.payload)
    AppendQuoted(*rare.payload, fields.emplace_back("metadata_payload="));
  fields.insert(fields.end(), rare.unknown.begin(), rare.unknown.end());
  return absl::StrJoin(fields, " ");
}

bool IsWholeMesh(const Mesh& mesh, absl::Span<const MeshAxisRef> axes) {
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].index != i || axes[i].size != 0) return false;
  }
  return axes.size() == mesh.axes.size();
}

// The one word that says it all, or else nothing.
std::string_view Shorthand(const NamedSharding& named) {
  if (!named.dimensions.empty() || !named.replicated_axes.empty()) return "";
  if (named.unreduced_axes.empty()) {
    if (named.manual_axes.empty()) return "replicated";
    return IsWholeMesh(named.mesh, named.manual_axes) ? "manual" : "";
  }
  return named.manual_axes.empty() &&
                 IsWholeMesh(named.mesh, named.unreduced_axes)
             ? "unreduced"
             : "";
}

void AppendNamed(const NamedSharding& named, std::string& out) {
  AppendMesh(named.mesh, out);
  if (named.mesh.is_maximal()) return;
  // A sum goes unsaid, so that older XLA reads it.
  const std::string_view reduction =
      named.reduction == NamedSharding::Reduction::kSum
          ? ""
          : kReductionNames[static_cast<size_t>(named.reduction)];
  if (const std::string_view word = Shorthand(named); !word.empty())
    return absl::StrAppend(&out, ", ", word, reduction.empty() ? "" : "=",
                           reduction);
  out += ", [";
  AppendList(named.dimensions, ", ", out, [&](const auto& dimension) {
    AppendAxes(named.mesh, dimension.axes, out);
    if (!dimension.is_closed)
      out.insert(out.size() - 1, dimension.axes.empty() ? "?" : ", ?");
  });
  out += ']';
  for (const AxisSet& set : kAxisSets) {
    if ((named.*set.axes).empty()) continue;
    absl::StrAppend(&out, ", ", set.key, "=");
    if (set.axes == &NamedSharding::unreduced_axes) out += reduction;
    AppendAxes(named.mesh, named.*set.axes, out);
  }
}

void AppendTiles(Sharding sharding, std::string& out) {
  out += '=';
  AppendInts(sharding.grid(), out, "[]");
  if (sharding.devices().is_iota()) {
    out += "<=";
    AppendIota(sharding.devices(), out);
  } else {
    out += absl::StrJoin(sharding.devices().ids(), ",");
  }
  if (sharding.is_partly_replicated()) {
    out += " last_tile_dim_replicate";
  } else if (!sharding.subgroups().empty()) {
    out += " last_tile_dims={";
    AppendList(sharding.subgroups(), ", ", out,
               [&](Kind kind) { out += Keyword(kind); });
    out += '}';
  }
}

void AppendLeaf(Sharding sharding, std::string& out) {
  out += Keyword(sharding.kind());
  const NamedSharding* named = sharding.named();
  if (named != nullptr) AppendNamed(*named, out);
  if (sharding.kind() == Kind::kTiled) AppendTiles(sharding, out);
  if (sharding.kind() == Kind::kMaximal)
    absl::StrAppend(&out, " device=", sharding.DeviceAt({}));
  if (const auto group = sharding.group()) {
    const bool like = group->kind == ShardGroup::Kind::kLike;
    absl::StrAppend(&out, like ? " shard_like " : " shard_as ", group->id);
  }
  if (sharding.metadata().empty()) return;
  const bool is_list = named != nullptr || sharding.metadata().size() > 1;
  absl::StrAppend(&out, named != nullptr ? "," : "",
                  " metadata=", is_list ? "{" : "");
  AppendList(sharding.metadata(), ", ", out, [&](Metadata metadata) {
    AppendMetadata(metadata.fields(), out);
  });
  if (is_list) out += '}';
}

}  // namespace

void AppendLayoutDetails(const LayoutDetails& details, std::string& out) {
  if (!details.tiles.empty()) out += 'T';
  for (const std::vector<int64_t>& tile : details.tiles) {
    out += '(';
    AppendList(tile, ",", out, [&](int64_t size) {
      if (size == LayoutDetails::kCombinedDimension) {
        out += '*';
      } else {
        AppendInt(size, out);
      }
    });
    out += ')';
  }
  if (details.tail_padding_alignment > 1)
    absl::StrAppend(&out, "L(", details.tail_padding_alignment, ")");
  if (details.index_type != ElementType::kInvalid)
    absl::StrAppend(&out, "#(", details.index_type, ")");
  if (details.pointer_type != ElementType::kInvalid)
    absl::StrAppend(&out, "*(", details.pointer_type, ")");
  if (details.element_size_in_bits != 0)
    absl::StrAppend(&out, "E(", details.element_size_in_bits, ")");
  if (details.memory_space != 0)
    absl::StrAppend(&out, "S(", details.memory_space, ")");
  if (!details.splits.empty()) out += "SC";
  for (const LayoutDetails::Split& split : details.splits) {
    absl::StrAppend(&out, "(", split.dimension);
    AppendInts(split.indices, out, ":)");
  }
  if (details.dynamic_shape_metadata_prefix_bytes != 0) {
    absl::StrAppend(&out, "M(", details.dynamic_shape_metadata_prefix_bytes,
                    ")");
  }
}

void AppendMetadata(const OpMetadata& metadata, std::string& out) {
  out += '{';
  const size_t start = out.size();
#pragma GCC unroll 16
  for (const MetadataKey& common : kMetadataKeys) {
    const bool is_string = common.string != nullptr;
    if (is_string ? (metadata.*common.string).empty()
                  : metadata.*common.number == 0)
      continue;
    if (out.size() > start) out += ' ';
    out += common.key;
    out += '=';
    if (is_string) {
      AppendQuoted(metadata.*common.string, out);
    } else {
      AppendInt(metadata.*common.number, out);
    }
  }
  if (metadata.rare != nullptr)
    absl::StrAppend(&out, out.size() > start ? " " : "",
                    RareFields(*metadata.rare));
  out += '}';
}

void AppendIota(const DeviceList& iota, std::string& out) {
  AppendInts(iota.iota_dims(), out, "[]");
  // XLA wants the transpose of every array that has several dimensions.
  if (iota.iota_dims().size() == 1) return;
  out += 'T';
  AppendInts(iota.iota_permutation(), out, "()");
}

void AppendMesh(const Mesh& mesh, std::string& out) {
  if (mesh.is_maximal()) {
    absl::StrAppend(&out, "maximal_mesh[device_id=", mesh.devices[0], "]");
    return;
  }
  out += "mesh[";
  AppendList(mesh.axes, ",", out, [&](const Mesh::Axis& axis) {
    AppendQuoted(axis.name, out, '\'');
    absl::StrAppend(&out, "=", axis.size);
  });
  out += ']';
  if (mesh.devices.is_iota()) {
    out += ", device_ids=(";
    AppendIota(mesh.devices, out);
    out += ')';
  } else if (!mesh.devices.empty()) {
    out += ", device_ids=";
    AppendInts(mesh.devices.ids(), out, "()");
  }
}

void AppendAxes(const Mesh& mesh, absl::Span<const MeshAxisRef> axes,
                std::string& out) {
  out += '{';
  AppendList(axes, ",", out, [&](const MeshAxisRef& axis) {
    AppendQuoted(mesh.axes[axis.index].name, out, '\'');
    if (axis.size != 0)
      absl::StrAppend(&out, ":(", axis.pre_size, ")", axis.size);
  });
  out += '}';
}

void AppendSharding(Sharding sharding, std::string& out) {
  out += '{';
  if (sharding.is_tuple()) {
    AppendList(sharding.leaves(), ", ", out,
               [&](Sharding leaf) { AppendSharding(leaf, out); });
  } else {
    AppendLeaf(sharding, out);
  }
  out += '}';
}

std::string_view Keyword(Sharding::Kind kind) {
  switch (kind) {
    case Kind::kReplicated:
      return "replicated";
    case Kind::kMaximal:
      return "maximal";
    case Kind::kTiled:
      return "devices";
    case Kind::kManual:
      return "manual";
    case Kind::kUnknown:
      return "unknown";
    case Kind::kUnreduced:
      return "unreduced";
    default:
      return "";
  }
}

}  // namespace hlopipe
