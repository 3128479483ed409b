// Turns a signature of a SavedModel into the feeds and fetches to lower.
//
//     HLOPIPE_ASSIGN_OR_RETURN(tf::Feed images, ParseFeed("images:8x28x28"));
//     HLOPIPE_ASSIGN_OR_RETURN(tf::Config config,
//                              SignatureConfig(meta_graph, "", {images}));

#ifndef HLOPIPE_COMPILER_SAVED_MODEL_SIGNATURE_H_
#define HLOPIPE_COMPILER_SAVED_MODEL_SIGNATURE_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"

namespace hlopipe {

// Sorted, and without those that only TensorFlow's loader runs.
std::vector<std::string_view> SignatureNames(
    const tf::MetaGraphDef& meta_graph);

// The signature or the saved function (see saved_functions.h) that `name`
// means. An empty one means serving_default or, failing that, the only one.
absl::StatusOr<std::string_view> ChooseSignature(
    const tf::MetaGraphDef& meta_graph, std::string_view name);

// The inputs and outputs of the signature that `name` means, each sorted by
// key. Each of `shapes` names an input, by its key or by its tensor, and gives
// it a shape.
absl::StatusOr<tf::Config> SignatureConfig(
    const tf::MetaGraphDef& meta_graph, std::string_view name,
    absl::Span<const tf::Feed> shapes = {});

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_SAVED_MODEL_SIGNATURE_H_
