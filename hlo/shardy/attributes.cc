#include "hlo/shardy/attributes.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/axis_sharding.h"

namespace hlopipe::shardy {
namespace {

using Attr = const mir::Attribute*;
using Kind = mir::Attribute::Kind;

// By NamedSharding::Reduction, whose numbers are also Shardy's.
constexpr std::string_view kReductions[] = {"", "max", "min"};

// --- Reading.

absl::Status Expect(Attr attribute, std::string_view name) {
  if (attribute != nullptr && attribute->kind == Kind::kDialect &&
      attribute->name == name)
    return absl::OkStatus();
  return InvalidArgument("expected a #", name);
}

// One that says nothing if there is none.
const mir::Attribute& FieldOf(Attr attribute, std::string_view name) {
  static constexpr mir::Attribute kNothing = {Kind::kUnit};
  const Attr found =
      attribute != nullptr ? mir::Find(attribute->fields, name) : nullptr;
  return found != nullptr ? *found : kNothing;
}

std::optional<int64_t> IntegerOf(Attr attribute, std::string_view name) {
  const mir::Attribute& field = FieldOf(attribute, name);
  if (field.kind != Kind::kInteger) return std::nullopt;
  return field.integer;
}

absl::StatusOr<std::vector<MeshAxisRef>> ReadAxes(const mir::Attribute& list,
                                                  const Mesh& mesh) {
  std::vector<MeshAxisRef> axes;
  for (const Attr item : list.items) {
    MeshAxisRef& axis = axes.emplace_back();
    HLOPIPE_ASSIGN_OR_RETURN(axis.index,
                             FindAxis(mesh, FieldOf(item, "name").text));
    const mir::Attribute& part = FieldOf(item, "sub_axis_info");
    if (part.kind != Kind::kDialect) continue;
    axis.pre_size = IntegerOf(&part, "pre_size").value_or(0);
    axis.size = IntegerOf(&part, "size").value_or(0);
    if (axis.size < 1)
      return InvalidArgument("the size of a sub-axis must be positive");
  }
  return axes;
}

absl::StatusOr<Mesh> MeshOf(Attr sharding, const Meshes& meshes) {
  const mir::Attribute& mesh = FieldOf(sharding, "mesh_or_ref");
  if (mesh.kind != Kind::kSymbol) return ReadMesh(&mesh);
  const auto found = meshes.find(mesh.text);
  if (found == meshes.end()) return NotFound("there is no mesh @", mesh.text);
  return found->second;
}

absl::Status CheckAxes(const NamedSharding& named) {
  std::vector<MeshAxisRef> all = named.replicated_axes;
  absl::c_copy(named.unreduced_axes, std::back_inserter(all));
  for (const NamedSharding::Dimension& dimension : named.dimensions)
    absl::c_copy(dimension.axes, std::back_inserter(all));
  return named.mesh.Transpose(all, Mesh::OtherAxes::kLast).status();
}

absl::Status CheckMappings(const mir::Attribute& mappings, Dims ranks,
                           int64_t num_factors, std::string_view what) {
  if (mappings.items.size() != ranks.size())
    return InvalidArgument("it is for ", mappings.items.size(), " ", what,
                           "s, but the op has ", ranks.size());
  for (size_t i = 0; i < ranks.size(); ++i) {
    const auto dimensions = FieldOf(mappings.items[i], "dim_mappings").items;
    if (std::ssize(dimensions) != ranks[i])
      return InvalidArgument("it gives ", what, " ", i, " the rank ",
                             dimensions.size(), ", not ", ranks[i]);
    for (const Attr dimension : dimensions) {
      for (const int64_t factor :
           FieldOf(dimension, "factor_indices").integers) {
        if (factor < 0 || factor >= num_factors)
          return InvalidArgument("a factor of ", what, " ", i, " has no size");
      }
    }
  }
  return absl::OkStatus();
}

// --- Writing.

void AppendName(std::string_view name, std::string& out) {
  out += '"';
  for (const char c : name) {
    if (absl::ascii_isprint(c) && c != '"' && c != '\\') {
      out += c;
    } else {
      absl::StrAppend(&out, "\\",
                      absl::Hex(static_cast<uint8_t>(c), absl::kZeroPad2));
    }
  }
  out += '"';
}

std::string AxesText(const Mesh& mesh, absl::Span<const MeshAxisRef> axes) {
  return absl::StrJoin(axes, ", ", [&](std::string* out, MeshAxisRef axis) {
    AppendName(mesh.axes[axis.index].name, *out);
    if (axis.size != 0)
      absl::StrAppend(out, ":(", axis.pre_size, ")", axis.size);
  });
}

void AppendMesh(const Mesh& mesh, std::string& out) {
  const auto append_axis = [](std::string* text, const Mesh::Axis& axis) {
    AppendName(axis.name, *text);
    absl::StrAppend(text, "=", axis.size);
  };
  absl::StrAppend(&out, "mesh<[", absl::StrJoin(mesh.axes, ", ", append_axis),
                  "]");
  for (int64_t place = 0; place < mesh.devices.size(); ++place)
    absl::StrAppend(&out, place == 0 ? ", device_ids=[" : ", ",
                    mesh.devices[place]);
  out += mesh.devices.empty() ? ">" : "]>";
}

void AppendSharding(std::string* text, const AxisSharding& sharding) {
  std::string& out = *text;
  const NamedSharding& named = sharding.named;
  out += '<';
  AppendMesh(named.mesh, out);
  out += ", [";
  for (size_t i = 0; i < named.dimensions.size(); ++i) {
    const auto& [axes, is_closed] = named.dimensions[i];
    absl::StrAppend(&out, i > 0 ? ", {" : "{", AxesText(named.mesh, axes));
    if (!is_closed) out += axes.empty() ? "?" : ", ?";
    out += '}';
    if (const std::optional<int64_t> priority = sharding.priorities[i])
      absl::StrAppend(&out, "p", *priority);
  }
  out += ']';
  if (!named.replicated_axes.empty())
    absl::StrAppend(&out, ", replicated={",
                    AxesText(named.mesh, named.replicated_axes), "}");
  if (!named.unreduced_axes.empty())
    absl::StrAppend(
        &out, ", unreduced=", kReductions[static_cast<size_t>(named.reduction)],
        "{", AxesText(named.mesh, named.unreduced_axes), "}");
  out += '>';
}

}  // namespace

absl::StatusOr<Mesh> ReadMesh(Attr attribute) {
  HLOPIPE_RETURN_IF_ERROR(Expect(attribute, "sdy.mesh"));
  Mesh mesh;
  for (const Attr axis : FieldOf(attribute, "axes").items)
    mesh.axes.push_back({std::string(FieldOf(axis, "name").text),
                         IntegerOf(axis, "size").value_or(0)});
  const Dims ids = FieldOf(attribute, "device_ids").integers;
  HLOPIPE_ASSIGN_OR_RETURN(mesh.devices, DeviceList::Of(ids));
  HLOPIPE_RETURN_IF_ERROR(mesh.Validate());
  if (mesh.is_maximal()) return mesh;
  if (!IsPermutation(ids))
    return InvalidArgument("the mesh must list the devices from 0 to ",
                           ids.size() - 1);
  if (absl::c_is_sorted(ids)) mesh.devices = {};
  return mesh;
}

absl::StatusOr<AxisSharding> ReadSharding(Attr attribute,
                                          const Meshes& meshes) {
  HLOPIPE_RETURN_IF_ERROR(Expect(attribute, "sdy.sharding"));
  AxisSharding sharding;
  NamedSharding& named = sharding.named;
  HLOPIPE_ASSIGN_OR_RETURN(named.mesh, MeshOf(attribute, meshes));
  const auto read_axes = [&](Attr owner, std::string_view name) {
    return ReadAxes(FieldOf(owner, name), named.mesh);
  };
  const auto dimensions = FieldOf(attribute, "dim_shardings").items;
  if (dimensions.size() > kMaxRank)
    return InvalidArgument("a sharding has at most ", kMaxRank, " dimensions");
  for (const Attr item : dimensions) {
    NamedSharding::Dimension& dimension = named.dimensions.emplace_back();
    HLOPIPE_ASSIGN_OR_RETURN(dimension.axes, read_axes(item, "axes"));
    dimension.is_closed = IntegerOf(item, "is_closed").value_or(0) != 0;
    const std::optional<int64_t> priority = IntegerOf(item, "priority");
    if (priority.value_or(0) < 0)
      return InvalidArgument("a priority cannot be negative");
    sharding.priorities.push_back(priority);
  }
  HLOPIPE_ASSIGN_OR_RETURN(named.replicated_axes,
                           read_axes(attribute, "replicated_axes"));
  HLOPIPE_ASSIGN_OR_RETURN(named.unreduced_axes,
                           read_axes(attribute, "unreduced_axes"));
  const int64_t reduction = IntegerOf(attribute, "reduction_op").value_or(0);
  if (reduction < 0 || reduction >= std::ssize(kReductions))
    return InvalidArgument("there is no reduction ", reduction);
  named.reduction = static_cast<NamedSharding::Reduction>(reduction);
  HLOPIPE_RETURN_IF_ERROR(CheckAxes(named));
  return sharding;
}

absl::StatusOr<std::vector<std::string_view>> ReadManualAxes(Attr attribute) {
  HLOPIPE_RETURN_IF_ERROR(Expect(attribute, "sdy.manual_axes"));
  std::vector<std::string_view> names;
  for (const Attr item : FieldOf(attribute, "value").items)
    names.push_back(item != nullptr ? item->text : "");
  return names;
}

std::vector<Attr> EachSharding(Attr attribute) {
  if (attribute == nullptr || attribute->name != "sdy.sharding_per_value")
    return {attribute};
  const auto items = FieldOf(attribute, "shardings").items;
  return {items.begin(), items.end()};
}

absl::Status CheckRank(const AxisSharding& sharding, size_t rank) {
  const NamedSharding& named = sharding.named;
  if (named.dimensions.size() == rank || named.mesh.is_maximal())
    return absl::OkStatus();
  return InvalidArgument("the sharding is for the rank ",
                         named.dimensions.size(),
                         ", but the value has the rank ", rank);
}

absl::Status CheckRank(Attr sharding, const Meshes& meshes, size_t rank) {
  if (FieldOf(sharding, "dim_shardings").items.size() == rank)
    return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(const AxisSharding read,
                           ReadSharding(sharding, meshes));
  return CheckRank(read, rank);
}

absl::Status CheckRule(Attr rule, Dims operand_ranks, Dims result_ranks) {
  HLOPIPE_RETURN_IF_ERROR(Expect(rule, "sdy.op_sharding_rule"));
  const int64_t factors = std::ssize(FieldOf(rule, "factor_sizes").integers);
  HLOPIPE_RETURN_IF_ERROR(CheckMappings(FieldOf(rule, "operand_mappings"),
                                        operand_ranks, factors, "operand"));
  return CheckMappings(FieldOf(rule, "result_mappings"), result_ranks, factors,
                       "result");
}

std::string ShardingText(const AxisSharding& sharding) {
  std::string text = "#sdy.sharding";
  AppendSharding(&text, sharding);
  return text;
}

std::string ManualAxesText(const AxisSharding& sharding) {
  return absl::StrCat("#sdy<manual_axes{",
                      AxesText(sharding.named.mesh, sharding.named.manual_axes),
                      "}>");
}

std::string PerValueText(absl::Span<const AxisSharding> shardings) {
  return absl::StrCat("#sdy.sharding_per_value<[",
                      absl::StrJoin(shardings, ", ", AppendSharding), "]>");
}

}  // namespace hlopipe::shardy
