#include "compiler/tf2xla/feeds.h"

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/node_def_util.h"
#include "compiler/graph/versions.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/limits.h"

namespace hlopipe::internal {
namespace {

absl::StatusOr<PartialTensorShape> DeclaredShape(const tf::NodeDef& node,
                                                 const tf::GraphDef& graph) {
  if (node.op() == "VariableV2")
    return GetAttr<PartialTensorShape>(node, "shape");
  if ((!IsPlaceholder(node) && node.op() != "PlaceholderWithDefault") ||
      !HasNodeAttr(node, "shape"))
    return PartialTensorShape();
  HLOPIPE_ASSIGN_OR_RETURN(auto shape,
                           GetAttr<PartialTensorShape>(node, "shape"));
  return LacksScalarPlaceholders(graph.versions()) && shape.dims().empty()
             ? PartialTensorShape()
             : shape;
}

absl::StatusOr<PartialTensorShape> Given(const tf::TensorShapeProto& proto,
                                         const PartialTensorShape& declared) {
  HLOPIPE_ASSIGN_OR_RETURN(auto given, PartialTensorShape::FromProto(proto));
  if (given.unknown_rank()) return declared;
  if (declared.IsCompatibleWith(given.dims())) return given;
  return InvalidArgument("the shape ", given.ToString(),
                         " does not fit the graph's ", declared.ToString());
}

// "1x224x224x3", with 1 for what is unknown.
std::string ExampleSizes(const PartialTensorShape& shape) {
  if (shape.unknown_rank()) return "SHAPE";
  return absl::StrJoin(shape.dims(), "x", [](std::string* out, int64_t size) {
    absl::StrAppend(out, size < 0 ? 1 : size);
  });
}

}  // namespace

absl::StatusOr<TensorId> ToTensorId(const tf::TensorId& id) {
  if (id.output_index() < 0 || !std::in_range<int>(id.output_index())) {
    return InvalidArgument("node '", id.node_name(), "' has no output ",
                           id.output_index());
  }
  return TensorId{id.node_name(), static_cast<int>(id.output_index())};
}

bool IsPlaceholder(const tf::NodeDef& node) {
  return node.op() == "Placeholder" || node.op() == "PlaceholderV2";
}

absl::StatusOr<tf::DataType> FeedType(const tf::Feed& feed,
                                      const tf::NodeDef& node,
                                      const OpRegistryInterface& ops) {
  const tf::OpDef* op = ops.Find(node.op());
  if (op == nullptr) {
    if (IsValidDataType(feed.type())) return BaseType(feed.type());
    return InvalidArgument(
        "the op ", node.op(),
        " is unknown, so the feed needs a type, as in "
        "--feed=",
        TensorId{node.name(), static_cast<int>(feed.id().output_index())}
            .ToString(),
        ":float:2x3");
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      const tf::DataType type,
      OutputTypeForNode(node, *op, feed.id().output_index()));
  if (feed.type() == tf::DT_INVALID || feed.type() == BaseType(type))
    return BaseType(type);
  return InvalidArgument("the type ", DataTypeString(feed.type()),
                         " is not the graph's ", DataTypeString(type));
}

absl::StatusOr<TensorShape> FeedShape(const tf::Feed& feed,
                                      const tf::NodeDef& node,
                                      const tf::GraphDef& graph) {
  HLOPIPE_ASSIGN_OR_RETURN(PartialTensorShape shape,
                           DeclaredShape(node, graph));
  if (feed.has_shape()) {
    HLOPIPE_ASSIGN_OR_RETURN(shape, Given(feed.shape(), shape));
  }
  if (shape.IsFullyDefined()) return TensorShape::FromDims(shape.dims());
  HLOPIPE_ASSIGN_OR_RETURN(const TensorId id, ToTensorId(feed.id()));
  return InvalidArgument("its shape is ", shape.ToString(),
                         "; give every size, as in --feed=", id.ToString(), ":",
                         ExampleSizes(shape));
}

absl::StatusOr<uint64_t> FeedDynamicMask(const tf::Feed& feed,
                                         const tf::NodeDef& node,
                                         const tf::GraphDef& graph) {
  HLOPIPE_ASSIGN_OR_RETURN(const PartialTensorShape declared,
                           DeclaredShape(node, graph));
  uint64_t mask = 0;
  for (const int64_t d : feed.dynamic_dimension()) {
    if (d < 0 || d >= feed.shape().dim_size() || d >= kMaxRank)
      return InvalidArgument("its shape has no dimension ", d);
    if (d < std::ssize(declared.dims()) && declared.dims()[d] >= 0) {
      return InvalidArgument("the graph fixes dimension ", d, " of ",
                             declared.ToString(), ", so give it without <=");
    }
    if (!std::in_range<int32_t>(feed.shape().dim(d).size()))
      return InvalidArgument("the bound of dimension ", d, " is too large");
    mask |= uint64_t{1} << d;
  }
  return mask;
}

absl::StatusOr<TensorShape> VariableShape(const tf::Variable& variable,
                                          const tf::NodeDef& node) {
  HLOPIPE_ASSIGN_OR_RETURN(auto shape,
                           GetAttr<PartialTensorShape>(node, "shape"));
  if (variable.has_shape()) {
    HLOPIPE_ASSIGN_OR_RETURN(shape, Given(variable.shape(), shape));
  }
  if (shape.IsFullyDefined()) return TensorShape::FromDims(shape.dims());
  return InvalidArgument("its shape is ", shape.ToString(),
                         "; give every size");
}

}  // namespace hlopipe::internal
