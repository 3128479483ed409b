// Who takes part in a collective or a transfer, in both directions: its channel
// and its groups of devices.

#ifndef HLOPIPE_HLO_STABLEHLO_PARTICIPANTS_H_
#define HLOPIPE_HLO_STABLEHLO_PARTICIPANTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/forms.h"

namespace hlopipe::stablehlo_internal {

inline constexpr FieldAttribute kGatheredDimension = {
    "all_gather_dim", Field::kDimensions, FieldAttribute::kOnlyItem};
inline constexpr FieldAttribute kSourceTargetPairs = {
    "source_target_pairs", Field::kSourceTargetPairs};

// The numbers are those of XLA's `ChannelHandle`.
enum class Channel : uint8_t { kBetweenDevices = 1, kToHost, kFromHost };

void ReadChannel(OpImport& op);
// Even if the instruction has none.
void WriteChannel(OpExport& op, Channel type);

// `groups` is a matrix with a row for each, or names axes of a mesh.
ReplicaGroups ReadGroups(OpImport& op, Attr groups);
// As a matrix, whose short rows end in -1.
absl::StatusOr<Attr> WriteGroups(OpExport& op, ReplicaGroups groups);

// The channel, the groups and `use_global_device_ids`.
void ReadParticipants(OpImport& op);
// `groups` stand for those of the instruction.
absl::Status WriteParticipants(OpExport& op, ReplicaGroups groups);
absl::Status WriteParticipants(OpExport& op);
// What a collective-permute has beside its pairs.
absl::Status WritePermuteChannel(OpExport& op);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_PARTICIPANTS_H_
