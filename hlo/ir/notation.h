// Writes layouts, metadata, meshes and shardings. XLA has one notation for each
// of these, which messages, HLO text and the attributes of StableHLO all use.
// The tables are here so that hlo/text reads the words that this file writes.

#ifndef HLOPIPE_HLO_IR_NOTATION_H_
#define HLOPIPE_HLO_IR_NOTATION_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {

// `T(8,128)S(1)`
void AppendLayoutDetails(const LayoutDetails& details, std::string& out);

// `{op_name="dense/Relu" source_line=7}`
void AppendMetadata(const OpMetadata& metadata, std::string& out);

// `[2,4]T(1,0)`
void AppendIota(const DeviceList& iota, std::string& out);
// `mesh['x'=2,'y'=4], device_ids=([4,2]T(1,0))`
void AppendMesh(const Mesh& mesh, std::string& out);
// `{'x','y':(1)2}`
void AppendAxes(const Mesh& mesh, absl::Span<const MeshAxisRef> axes,
                std::string& out);

// `{devices=[2,1]<=[2]}`, or `{}` for none.
void AppendSharding(Sharding sharding, std::string& out);

// One of the two members is set. In the order of printing.
struct MetadataKey {
  std::string_view key;
  std::string_view OpMetadata::* string = nullptr;
  int32_t OpMetadata::* number = nullptr;
};

inline constexpr MetadataKey kMetadataKeys[] = {
    {"op_type", &OpMetadata::op_type},
    {"op_name", &OpMetadata::op_name},
    {"source_file", &OpMetadata::source_file},
    {.key = "source_line", .number = &OpMetadata::source_line},
    {.key = "source_end_line", .number = &OpMetadata::source_end_line},
    {.key = "source_column", .number = &OpMetadata::source_column},
    {.key = "source_end_column", .number = &OpMetadata::source_end_column},
    {"deduplicated_name", &OpMetadata::deduplicated_name},
    {"scheduling_name", &OpMetadata::scheduling_name},
    {.key = "stack_frame_id", .number = &OpMetadata::stack_frame_id},
};

// The word that a sharding, or a subgroup of one, begins with. Empty for a
// tuple and a named sharding.
std::string_view Keyword(Sharding::Kind kind);

// Indexed by NamedSharding::Reduction.
inline constexpr std::string_view kReductionNames[] = {"sum", "max", "min"};

// The sets of axes of a named sharding, in the order of printing.
struct AxisSet {
  std::string_view key;
  std::vector<MeshAxisRef> NamedSharding::* axes;
};

inline constexpr AxisSet kAxisSets[] = {
    {"replicated", &NamedSharding::replicated_axes},
    {"unreduced", &NamedSharding::unreduced_axes},
    {"manual", &NamedSharding::manual_axes}};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_NOTATION_H_
