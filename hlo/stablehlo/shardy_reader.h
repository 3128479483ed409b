// Reads Shardy's attributes into the shardings of instructions. It knows the
// module's meshes, and the manual region in which the importer is.

#ifndef HLOPIPE_HLO_STABLEHLO_SHARDY_READER_H_
#define HLOPIPE_HLO_STABLEHLO_SHARDY_READER_H_

#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/attributes.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "hlo/stablehlo/attribute_reader.h"

namespace hlopipe::stablehlo_internal {

// Errors go to the builder of `errors`, and leave an empty result.
class ShardyReader {
 public:
  using Types = absl::Span<const mir::Type* const>;

  // Notes the mesh if `op`, of the module, is an `sdy.mesh`.
  absl::Status AddMesh(const mir::Op& op);

  shardy::ManualRegion region() const { return region_; }
  // Says in which body the importer is from now on.
  void MoveTo(shardy::ManualRegion region, bool is_entry) {
    region_ = region;
    is_in_entry_ = is_entry;
  }

  // A `#sdy.sharding`, or a `#sdy.sharding_per_value`, as a classic sharding in
  // the current region. That for several values is a tuple.
  Sharding Classic(const AttributeReader& errors, Attr attribute);
  // The same as it is written. It must have one sharding for each of `types`.
  std::vector<shardy::AxisSharding> Read(const AttributeReader& errors,
                                         Attr attribute, Types types) const;

  // These check that the `sdy.sharding`s fit the types of their values.
  void CheckResults(const AttributeReader& errors, Attr attribute,
                    Types types) const;
  void CheckSignature(const AttributeReader& function) const;

 private:
  absl::Status CheckRanks(Attr attribute, Types types) const;

  shardy::Meshes meshes_;
  shardy::ManualRegion region_;
  bool is_in_entry_ = false;
  // By the attribute's text: a program says few different things many times.
  absl::flat_hash_map<
      std::tuple<std::string, shardy::ManualRegion, shardy::Unreduced>,
      Sharding>
      known_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_SHARDY_READER_H_
