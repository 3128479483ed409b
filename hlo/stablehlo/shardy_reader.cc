#include "hlo/stablehlo/shardy_reader.h"

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/attributes.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/names.h"

namespace hlopipe::stablehlo_internal {
namespace {

absl::StatusOr<Sharding> Convert(Context& context, Attr attribute,
                                 const shardy::Meshes& meshes,
                                 shardy::ManualRegion region,
                                 shardy::Unreduced unreduced) {
  std::vector<Sharding> leaves;
  for (const Attr one : shardy::EachSharding(attribute)) {
    HLOPIPE_ASSIGN_OR_RETURN(shardy::AxisSharding sharding,
                             shardy::ReadSharding(one, meshes));
    HLOPIPE_ASSIGN_OR_RETURN(sharding, region.Holding(std::move(sharding)));
    HLOPIPE_ASSIGN_OR_RETURN(leaves.emplace_back(),
                             shardy::ToClassic(context, sharding, unreduced));
  }
  if (leaves.empty()) return Sharding();
  return leaves.size() == 1 ? leaves[0] : Sharding::Tuple(context, leaves);
}

}  // namespace

absl::Status ShardyReader::AddMesh(const mir::Op& op) {
  if (op.name->text != "sdy.mesh") return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(meshes_[op.Find("sym_name")->text],
                           shardy::ReadMesh(op.Find("mesh")));
  return absl::OkStatus();
}

Sharding ShardyReader::Classic(const AttributeReader& errors, Attr attribute) {
  // That of an op is an `sdy.sharding_per_value`.
  const shardy::Unreduced unreduced =
      is_in_entry_ && attribute->name == "sdy.sharding"
          ? shardy::Unreduced::kKept
          : shardy::Unreduced::kReplicated;
  Sharding& known = known_[{errors.Check(mir::PrintAttributeText(attribute)),
                            region_, unreduced}];
  if (known.empty() && errors.ok())
    known = errors.Check(
        Convert(errors.context(), attribute, meshes_, region_, unreduced));
  return known;
}

absl::Status ShardyReader::CheckRanks(Attr attribute, Types types) const {
  const std::vector<Attr> each = shardy::EachSharding(attribute);
  if (each.size() != types.size())
    return InvalidArgument("there are ", each.size(), " shardings for ",
                           types.size(), " values");
  for (size_t i = 0; i < each.size(); ++i) {
    if (types[i]->kind == mir::Type::Kind::kTuple)
      return InvalidArgument("a tuple cannot have a sharding of Shardy");
    HLOPIPE_RETURN_IF_ERROR(
        shardy::CheckRank(each[i], meshes_, types[i]->dims.size()));
  }
  return absl::OkStatus();
}

std::vector<shardy::AxisSharding> ShardyReader::Read(
    const AttributeReader& errors, Attr attribute, Types types) const {
  std::vector<shardy::AxisSharding> shardings;
  for (const Attr one : shardy::EachSharding(attribute))
    shardings.push_back(errors.Check(shardy::ReadSharding(one, meshes_)));
  if (const absl::Status status = CheckRanks(attribute, types); !status.ok())
    errors.Fail(status);
  if (!errors.ok()) shardings.clear();
  return shardings;
}

void ShardyReader::CheckResults(const AttributeReader& errors, Attr attribute,
                                Types types) const {
  // An op without results may still say on which devices it runs.
  if (types.empty() && shardy::EachSharding(attribute).size() == 1) return;
  if (const absl::Status status = CheckRanks(attribute, types); !status.ok())
    errors.Fail(status);
}

void ShardyReader::CheckSignature(const AttributeReader& function) const {
  const Attr type = function.Find("function_type", AttrKind::kType);
  if (type == nullptr) return;
  const auto check = [&](std::string_view list, std::string_view what,
                         Types types) {
    const absl::Span<const Attr> entries = function.Items(list);
    for (size_t i = 0; i < entries.size() && i < types.size(); ++i) {
      const Attr sharding = mir::Find(entries[i]->fields, kShardySharding);
      if (sharding == nullptr) continue;
      absl::Status status = shardy::ReadSharding(sharding, meshes_).status();
      if (status.ok()) status = CheckRanks(sharding, {types[i]});
      if (!status.ok())
        return function.Fail(WithContext(status, absl::StrCat(what, " ", i)));
    }
  };
  const Types parts = type->type->parts;
  check("arg_attrs", "argument", parts.first(type->type->num_inputs));
  check("res_attrs", "result", parts.subspan(type->type->num_inputs));
}

}  // namespace hlopipe::stablehlo_internal
