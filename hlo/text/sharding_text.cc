#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/notation.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/mesh_text.h"
#include "hlo/text/metadata_text.h"
#include "hlo/text/record_text.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

using Kind = Sharding::Kind;

// Reads the word of a kind that needs no more said, if one is next.
std::optional<Kind> EatPlainKind(Scanner& scanner) {
  for (Kind kind :
       {Kind::kReplicated, Kind::kManual, Kind::kUnknown, Kind::kUnreduced}) {
    if (scanner.EatWord(Keyword(kind))) return kind;
  }
  return std::nullopt;
}

// `={...}` or `={{...}, {...}}`
void ReadMetadataList(Scanner& scanner, Context& context,
                      std::vector<Metadata>& list) {
  MetadataReader reader;
  const auto read_one = [&] {
    list.push_back(Metadata::Get(context, reader.Read(scanner)));
  };
  scanner.Expect('=');
  if (scanner.Peek() == '{' &&
      scanner.PeekAfter(scanner.rest().substr(0, 1)) == '{') {
    scanner.List('{', '}', read_one);
  } else {
    read_one();
  }
}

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
          static_cast<NamedSharding::Reduction>(scanner.Enum(kReductionNames));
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

Sharding ReadNamed(Scanner& scanner, Context& context) {
  const char* const start = scanner.Mark();
  NamedSharding named = {.mesh = ReadMesh(scanner)};
  std::vector<Metadata> metadata;
  // The comma after the mesh is optional.
  for (bool more = scanner.Eat(',') || scanner.Peek() != '}';
       more && scanner.ok(); more = scanner.Eat(',')) {
    if (scanner.Peek() == '[') {
      scanner.List('[', ']', [&] { ReadNamedDimension(scanner, named); });
    } else if (scanner.EatWord("metadata")) {
      ReadMetadataList(scanner, context, metadata);
    } else {
      ReadAxisSet(scanner, named);
    }
  }
  const Sharding sharding =
      scanner.Check(start, Sharding::Named(context, std::move(named)));
  return scanner.Check(start, sharding.WithMetadata(metadata));
}

// `<=[4]` or `0,1,2,3`
DeviceList ReadDevices(Scanner& scanner) {
  if (scanner.Eat("<=")) return ReadIota(scanner);
  const char* const start = scanner.Mark();
  DimVector ids;
  do {
    ids.push_back(scanner.Int(0));
  } while (scanner.Eat(','));
  return scanner.Check(start, DeviceList::Of(ids));
}

Sharding ReadTiled(Scanner& scanner, Context& context) {
  scanner.Expect('=');
  const char* const start = scanner.Mark();
  const auto grid = scanner.Ints<DimVector>('[', ']');
  DeviceList devices = ReadDevices(scanner);
  if (scanner.EatWord("last_tile_dim_replicate"))
    return scanner.Check(
        start, Sharding::PartlyReplicated(context, grid, std::move(devices)));
  std::vector<Kind> subgroups;
  if (scanner.EatWord("last_tile_dims")) {
    scanner.Expect('=');
    scanner.List('{', '}', [&] {
      const std::optional<Kind> kind = EatPlainKind(scanner);
      if (!kind) return scanner.Expected("replicated, manual or unreduced");
      subgroups.push_back(*kind);
    });
  }
  return scanner.Check(
      start, Sharding::Tiled(context, grid, std::move(devices), subgroups));
}

Sharding ReadPlacement(Scanner& scanner, Context& context) {
  const char* const start = scanner.Mark();
  if (const std::optional<Kind> kind = EatPlainKind(scanner))
    return scanner.Check(start, Sharding::OfKind(context, *kind));
  if (scanner.EatWord(Keyword(Kind::kTiled)))
    return ReadTiled(scanner, context);
  if (scanner.EatWord(Keyword(Kind::kMaximal))) {
    scanner.ExpectKey("device");
    return scanner.Check(start, Sharding::Maximal(context, scanner.Int()));
  }
  scanner.Expected("a sharding, such as replicated or devices=[2,1]0,1");
  return {};
}

// Any sharding but a tuple's, without its braces.
Sharding ReadLeaf(Scanner& scanner, Context& context) {
  if (StartsMesh(scanner)) return ReadNamed(scanner, context);
  const char* const start = scanner.Mark();
  Sharding sharding = ReadPlacement(scanner, context);
  std::optional<ShardGroup> group;
  std::vector<Metadata> metadata;
  while (true) {
    if (scanner.EatWord("shard_as")) {
      group = {ShardGroup::Kind::kAs, scanner.Int(0)};
    } else if (scanner.EatWord("shard_like")) {
      group = {ShardGroup::Kind::kLike, scanner.Int(0)};
    } else if (scanner.EatWord("metadata")) {
      ReadMetadataList(scanner, context, metadata);
    } else {
      break;
    }
  }
  sharding = scanner.Check(start, sharding.WithGroup(group));
  return scanner.Check(start, sharding.WithMetadata(metadata));
}

}  // namespace

Sharding ReadSharding(Scanner& scanner, Context& context) {
  const char* const start = scanner.Mark();
  scanner.Expect('{');
  if (scanner.Peek() != '{' && scanner.Peek() != '}') {
    const Sharding leaf = ReadLeaf(scanner, context);
    scanner.Expect('}');
    return leaf;
  }
  scanner.Seek(start);
  std::vector<Sharding> leaves;
  scanner.List('{', '}', [&] {
    scanner.Expect('{');
    leaves.push_back(ReadLeaf(scanner, context));
    scanner.Expect('}');
  });
  return scanner.Check(start, Sharding::Tuple(context, leaves));
}

ShardingDomain ReadDomain(Scanner& scanner, Context& context) {
  ShardingDomain domain;
  scanner.Expect('{');
  scanner.ExpectKey("kind");
  scanner.Expect("\"sharding\"");
  scanner.Eat(',');
  scanner.ExpectKey("entry");
  domain.entry = ReadSharding(scanner, context);
  scanner.Eat(',');
  scanner.ExpectKey("exit");
  domain.exit = ReadSharding(scanner, context);
  scanner.Expect('}');
  return domain;
}

void AppendText(const ShardingDomain& domain, std::string& out) {
  out += "{kind=\"sharding\", entry=";
  AppendSharding(domain.entry, out);
  out += ", exit=";
  AppendSharding(domain.exit, out);
  out += '}';
}

}  // namespace hlopipe::text_internal
