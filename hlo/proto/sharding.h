// Shardings to and from XLA's OpSharding.

#ifndef HLOPIPE_HLO_PROTO_SHARDING_H_
#define HLOPIPE_HLO_PROTO_SHARDING_H_

#include "absl/status/statusor.h"
#include "hlo/ir/context.h"
#include "hlo/ir/sharding.h"
#include "hlo/proto/annotations.pb.h"

namespace hlopipe {

// Fails if the fields contradict each other.
absl::StatusOr<Sharding> ShardingFromProto(Context& context,
                                           const xla::OpSharding& proto);

absl::StatusOr<xla::OpSharding> ShardingToProto(Sharding sharding);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_PROTO_SHARDING_H_
