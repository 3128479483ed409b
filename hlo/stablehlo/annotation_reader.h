// Reads what is said about an op, an argument or a result: its hints, its
// sharding and its location. Every notation for shardings is read here.

#ifndef HLOPIPE_HLO_STABLEHLO_ANNOTATION_READER_H_
#define HLOPIPE_HLO_STABLEHLO_ANNOTATION_READER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/locations.h"
#include "hlo/stablehlo/shardy_reader.h"
#include "hlo/stablehlo/stablehlo.h"

namespace hlopipe::stablehlo_internal {

class AnnotationReader {
 public:
  AnnotationReader(const mir::Tree& tree, Module& module,
                   const ReadStableHloOptions& options);

  // The sharding is as it was written: for several results a tuple, or one for
  // them all.
  Annotations Read(const AttributeReader& attributes, mir::Location location);
  AttributeSet Hints(const AttributeReader& attributes);
  LocationReader& locations() { return locations_; }
  ShardyReader& shardy() { return shardy_; }
  // HLO text, or a serialized `OpSharding`.
  Sharding ClassicSharding(const AttributeReader& attributes,
                           std::string_view name);

  // Tells the caller that the hints among `attributes`, which belong to `op`,
  // reach no instruction.
  void ReportEliminated(mir::NamedAttributes attributes, const mir::Op& op);
  void ReportEliminated(AttributeSet hints, const mir::Op& op);
  // Tells it that one value took the place of the other, unless they are equal.
  void ReportOverridden(const mir::Op& op, std::string_view key,
                        std::string_view winner, std::string_view loser);
  // Each message is given once.
  void Warn(const std::string& message);

 private:
  AttributeSet ConvertHints(Attr dictionary);
  Sharding ShardingAmong(const AttributeReader& attributes);

  Context& context_;
  const ReadStableHloOptions& options_;
  LocationReader locations_;
  ShardyReader shardy_;
  std::vector<AttributeSet> hints_;  // By the attribute's id.
  absl::flat_hash_map<std::string_view, Sharding> shardings_;
  absl::flat_hash_set<std::string> warnings_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_ANNOTATION_READER_H_
