#include "hlo/text/sharding_parts.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/append.h"
#include "hlo/text/codec.h"
#include "hlo/text/mesh.h"
#include "hlo/text/metadata_text.h"
#include "hlo/text/scanner.h"

namespace hlopipe {
namespace {

using text_internal::AppendInts;
using text_internal::AppendList;
using text_internal::Scanner;
using Type = ShardingParts::Type;

// Indexed by Type.
constexpr std::string_view kTypeNames[] = {"replicated", "maximal", "tuple",
                                           "devices",    "manual",  "unknown",
                                           "unreduced"};

std::string_view TypeName(Type type) {
  const auto index = static_cast<size_t>(type);
  return index < std::size(kTypeNames) ? kTypeNames[index] : "invalid";
}

// Reads the word of a type that has no further parts, if one is next.
std::optional<Type> EatPlainType(Scanner& scanner) {
  for (Type type :
       {Type::kReplicated, Type::kManual, Type::kUnknown, Type::kUnreduced}) {
    if (scanner.EatWord(TypeName(type))) return type;
  }
  return std::nullopt;
}

// `{...}` or `{{...}, {...}}`
void ReadMetadataList(Scanner& scanner, std::vector<std::string>& list) {
  text_internal::MetadataReader reader;
  const auto read_one = [&] { list.push_back(ToText(reader.Read(scanner))); };
  scanner.Expect('=');
  if (scanner.Peek() == '{' &&
      scanner.PeekAfter(scanner.rest().substr(0, 1)) == '{') {
    scanner.List('{', '}', read_one);
  } else {
    read_one();
  }
}

// --- Named shardings.

struct AxisSet {
  std::string_view key;
  std::vector<MeshAxisRef> NamedSharding::* axes;
};

constexpr AxisSet kAxisSets[] = {
    {"replicated", &NamedSharding::replicated_axes},
    {"unreduced", &NamedSharding::unreduced_axes},
    {"manual", &NamedSharding::manual_axes}};

void ReadNamedDimension(Scanner& scanner, NamedSharding& named) {
  NamedSharding::Dimension& dimension = named.dimensions.emplace_back();
  scanner.List('{', '}', [&] {
    if (scanner.Eat('?')) {
      dimension.is_closed = false;
    } else {
      dimension.axes.push_back(ReadAxis(scanner, named.mesh));
    }
  });
}

// Indexed by NamedSharding::Reduction.
constexpr std::string_view kReductions[] = {"sum", "max", "min"};

// `manual`, `manual={'x'}`, `unreduced{'x'}`, `unreduced=max` or
// `unreduced=max{'x'}`
void ReadAxisSet(Scanner& scanner, NamedSharding& named) {
  for (const AxisSet& set : kAxisSets) {
    if (!scanner.EatWord(set.key)) continue;
    std::vector<MeshAxisRef>& axes = named.*set.axes;
    axes.clear();
    const bool has_value = scanner.Eat('=');
    const bool is_unreduced = set.axes == &NamedSharding::unreduced_axes;
    if (is_unreduced && has_value && scanner.Peek() != '{') {
      named.reduction =
          static_cast<NamedSharding::Reduction>(scanner.Enum(kReductions));
    }
    if (is_unreduced ? scanner.Peek() == '{' : has_value) {
      axes = ReadAxes(scanner, named.mesh);
    } else if (set.axes != &NamedSharding::replicated_axes) {
      // The word alone stands for the whole mesh.
      for (int64_t i = 0; i < std::ssize(named.mesh.axes); ++i)
        axes.push_back({.index = i});
    }
    return;
  }
  scanner.Expected("'[', replicated, unreduced, manual or metadata");
}

void ReadNamed(Scanner& scanner, ShardingParts& parts) {
  NamedSharding& named = parts.named.emplace();
  named.mesh = ReadMesh(scanner);
  // The comma after the mesh is optional.
  for (bool more = scanner.Eat(',') || scanner.Peek() != '}';
       more && scanner.ok(); more = scanner.Eat(',')) {
    if (scanner.Peek() == '[') {
      scanner.List('[', ']', [&] { ReadNamedDimension(scanner, named); });
    } else if (scanner.EatWord("metadata")) {
      ReadMetadataList(scanner, parts.metadata);
    } else {
      ReadAxisSet(scanner, named);
    }
  }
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
  text_internal::AppendMesh(named.mesh, out);
  if (named.mesh.axes.empty() && named.mesh.device_ids.size() == 1) return;
  // A sum goes unsaid, so that older XLA reads it.
  const std::string_view reduction =
      named.reduction == NamedSharding::Reduction::kSum ||
              named.unreduced_axes.empty()
          ? ""
          : kReductions[static_cast<size_t>(named.reduction)];
  if (const std::string_view word = Shorthand(named); !word.empty())
    return absl::StrAppend(&out, ", ", word, reduction.empty() ? "" : "=",
                           reduction);
  out += ", [";
  AppendList(named.dimensions, ", ", out, [&](const auto& dimension) {
    text_internal::AppendAxes(named.mesh, dimension.axes, out);
    if (!dimension.is_closed)
      out.insert(out.size() - 1, dimension.axes.empty() ? "?" : ", ?");
  });
  out += ']';
  for (const AxisSet& set : kAxisSets) {
    if ((named.*set.axes).empty()) continue;
    absl::StrAppend(&out, ", ", set.key, "=");
    if (set.axes == &NamedSharding::unreduced_axes) out += reduction;
    text_internal::AppendAxes(named.mesh, named.*set.axes, out);
  }
}

// --- Tiled shardings.

void ReadTiles(Scanner& scanner, ShardingParts& parts) {
  scanner.Expect('=');
  const char* const start = scanner.Mark();
  parts.tile_dims = scanner.Ints('[', ']');
  const int64_t count = CountDevices(scanner, start, parts.tile_dims);
  if (scanner.Eat("<=")) {
    parts.iota = ReadIotaDevices(scanner, count);
    return;
  }
  do {
    parts.devices.push_back(scanner.Int(0));
  } while (scanner.Eat(','));
  if (std::ssize(parts.devices) != count) {
    scanner.Refuse(start, "the sharding has ", count, " tiles, but ",
                   parts.devices.size(), " devices");
  }
}

int64_t TiledRank(const ShardingParts& parts) {
  return std::ssize(parts.tile_dims) - std::ssize(parts.last_tile_dims) -
         (parts.replicate_on_last_tile_dim ? 1 : 0);
}

void ReadSubgroups(Scanner& scanner, ShardingParts& parts) {
  const char* const start = scanner.Mark();
  if (scanner.EatWord("last_tile_dim_replicate")) {
    parts.replicate_on_last_tile_dim = true;
  } else if (scanner.EatWord("last_tile_dims")) {
    scanner.Expect('=');
    scanner.List('{', '}', [&] {
      const std::optional<Type> type = EatPlainType(scanner);
      if (!type) return scanner.Expected("replicated, manual or unreduced");
      parts.last_tile_dims.push_back(*type);
    });
  }
  if (TiledRank(parts) < 0)
    scanner.Refuse(start, "there are more subgroups than tile dimensions");
}

void AppendTiles(const ShardingParts& parts, std::string& out) {
  out += '=';
  AppendInts(parts.tile_dims, out, "[]");
  if (parts.iota.dims.empty()) {
    out += absl::StrJoin(parts.devices, ",");
  } else {
    out += "<=";
    text_internal::AppendIotaDevices(parts.iota, out);
  }
  if (parts.replicate_on_last_tile_dim) out += " last_tile_dim_replicate";
  if (parts.last_tile_dims.empty()) return;
  out += " last_tile_dims={";
  AppendList(parts.last_tile_dims, ", ", out,
             [&](Type type) { out += TypeName(type); });
  out += '}';
}

// --- Any sharding but a tuple's, without its braces.

void ReadPlacement(Scanner& scanner, ShardingParts& parts) {
  if (const std::optional<Type> type = EatPlainType(scanner)) {
    parts.type = *type;
  } else if (scanner.EatWord("maximal")) {
    parts.type = Type::kMaximal;
    scanner.ExpectKey("device");
    parts.devices = {scanner.Int()};
  } else if (scanner.EatWord("devices")) {
    parts.type = Type::kTiled;
    ReadTiles(scanner, parts);
    ReadSubgroups(scanner, parts);
  } else {
    scanner.Expected("a sharding, such as replicated or devices=[2,1]0,1");
  }
}

void ReadLeaf(Scanner& scanner, ShardingParts& parts) {
  if (StartsMesh(scanner)) return ReadNamed(scanner, parts);
  ReadPlacement(scanner, parts);
  while (true) {
    if (scanner.EatWord("shard_as")) {
      parts.group = ShardingParts::Group::kShardAs;
      parts.group_id = scanner.Int(0);
    } else if (scanner.EatWord("shard_like")) {
      parts.group = ShardingParts::Group::kShardLike;
      parts.group_id = scanner.Int(0);
    } else if (scanner.EatWord("metadata")) {
      ReadMetadataList(scanner, parts.metadata);
    } else {
      return;
    }
  }
}

void AppendLeaf(const ShardingParts& parts, std::string& out) {
  const std::string metadata = absl::StrJoin(parts.metadata, ", ");
  if (parts.named) {
    AppendNamed(*parts.named, out);
    if (!metadata.empty()) absl::StrAppend(&out, ", metadata={", metadata, "}");
    return;
  }
  out += TypeName(parts.type);
  if (parts.type == Type::kMaximal)
    absl::StrAppend(&out, " device=", absl::StrJoin(parts.devices, ","));
  if (parts.type == Type::kTiled) AppendTiles(parts, out);
  if (parts.group != ShardingParts::Group::kNone) {
    const bool like = parts.group == ShardingParts::Group::kShardLike;
    absl::StrAppend(&out, like ? " shard_like " : " shard_as ", parts.group_id);
  }
  if (parts.metadata.size() == 1) absl::StrAppend(&out, " metadata=", metadata);
  if (parts.metadata.size() > 1)
    absl::StrAppend(&out, " metadata={", metadata, "}");
}

Sharding Intern(Context& context, const ShardingParts& parts) {
  Sharding::Kind kind = Sharding::Kind::kWhole;
  size_t extent = 0;
  if (parts.named && !parts.named->dimensions.empty()) {
    kind = Sharding::Kind::kTiled;
    extent = parts.named->dimensions.size();
  } else if (parts.type == Type::kTiled) {
    kind = Sharding::Kind::kTiled;
    extent = TiledRank(parts);
  } else if (parts.type == Type::kTuple) {
    kind = Sharding::Kind::kTuple;
    extent = parts.elements.size();
  }
  return Sharding::Get(context, kind, extent, ToText(parts));
}

bool SuitsEachLeaf(Sharding sharding, Shape shape) {
  if (!shape.is_tuple()) return sharding.Suits(shape);
  return !shape.elements().empty() &&
         absl::c_all_of(shape.elements(), [&](Shape element) {
           return SuitsEachLeaf(sharding, element);
         });
}

}  // namespace

Sharding SpreadOverLeaves(Sharding sharding, Shape shape) {
  if (sharding.kind() != Sharding::Kind::kTiled || !shape.is_tuple() ||
      !SuitsEachLeaf(sharding, shape))
    return sharding;
  const std::vector<std::string_view> leaves(shape.leaf_count(),
                                             sharding.text());
  return Sharding::Get(shape.context(), Sharding::Kind::kTuple, leaves.size(),
                       absl::StrCat("{", absl::StrJoin(leaves, ", "), "}"));
}

void ReadText(Scanner& scanner, ShardingParts& parts) {
  const char* const start = scanner.Mark();
  scanner.Expect('{');
  if (scanner.Peek() != '{' && scanner.Peek() != '}') {
    ReadLeaf(scanner, parts);
    return scanner.Expect('}');
  }
  parts.type = Type::kTuple;
  scanner.Seek(start);
  scanner.List('{', '}', [&] {
    scanner.Expect('{');
    ReadLeaf(scanner, parts.elements.emplace_back());
    scanner.Expect('}');
  });
}

void AppendText(const ShardingParts& parts, std::string& out) {
  out += '{';
  if (parts.type == Type::kTuple && !parts.named) {
    AppendList(parts.elements, ", ", out,
               [&](const ShardingParts& leaf) { AppendText(leaf, out); });
  } else {
    AppendLeaf(parts, out);
  }
  out += '}';
}

absl::StatusOr<Sharding> ParseSharding(Context& context,
                                       std::string_view text) {
  if (text.empty()) return Sharding();
  HLOPIPE_ASSIGN_OR_RETURN(ShardingParts parts, FromText<ShardingParts>(text));
  return Intern(context, parts);
}

absl::StatusOr<Sharding> MakeSharding(Context& context,
                                      const ShardingParts& parts) {
  return ParseSharding(context, ToText(parts));
}

void ReadText(Scanner& scanner, ShardingDomain& domain) {
  scanner.Expect('{');
  scanner.ExpectKey("kind");
  scanner.Expect("\"sharding\"");
  scanner.Eat(',');
  scanner.ExpectKey("entry");
  ReadText(scanner, domain.entry);
  scanner.Eat(',');
  scanner.ExpectKey("exit");
  ReadText(scanner, domain.exit);
  scanner.Expect('}');
}

void AppendText(const ShardingDomain& domain, std::string& out) {
  absl::StrAppend(&out, "{kind=\"sharding\", entry=", ToText(domain.entry),
                  ", exit=", ToText(domain.exit), "}");
}

Sharding text_internal::ReadSharding(Scanner& scanner, Context& context) {
  ShardingParts parts;
  ReadText(scanner, parts);
  return scanner.ok() ? Intern(context, parts) : Sharding();
}

}  // namespace hlopipe
