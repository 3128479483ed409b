// The hints of a node, which the lowering puts on each of its instructions.
// They are stored as a serialized FrontendAttributes in one string attribute.
//
//   HLOPIPE_ASSIGN_OR_RETURN(
//       auto hints, GetFrontendAttributesFromNodeDef(node));
//   if (hints) Use(hints->map());
//
// A key that HLO text could not hold (see IsValidAttributeKey) is refused in
// both directions.

#ifndef HLOPIPE_COMPILER_GRAPH_FRONTEND_ATTRIBUTES_H_
#define HLOPIPE_COMPILER_GRAPH_FRONTEND_ATTRIBUTES_H_

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/proto/graph.pb.h"
#include "hlo/proto/annotations.pb.h"

namespace hlopipe {

inline constexpr std::string_view kXlaFrontendAttributesAttrName =
    "_XlaFrontendAttributes";

// Nullopt if the attribute is absent. InvalidArgument, naming the node, if it
// is not a string or does not parse.
absl::StatusOr<std::optional<xla::FrontendAttributes>>
GetFrontendAttributesFromNodeDef(const AttrSlice& attrs);

// The value of the attribute. Equal hints give equal bytes.
absl::StatusOr<tf::AttrValue> FrontendAttributesToAttrValue(
    const xla::FrontendAttributes& hints);

// Replaces the hints of `node`; none remove the attribute.
absl::Status SetFrontendAttributesInNodeDef(
    const xla::FrontendAttributes& hints, tf::NodeDef* node);

// InvalidArgument unless `key` can be the key of a hint.
absl::Status ValidateFrontendAttributeKey(std::string_view key);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_FRONTEND_ATTRIBUTES_H_
