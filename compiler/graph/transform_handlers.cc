#include "compiler/graph/transform_handlers.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/frames.h"
#include "compiler/graph/graph.h"
#include "compiler/graph/node_builder.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/tensor.pb.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/graph/transform_context.h"
#include "compiler/graph/versions.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

constexpr std::string_view kColocationAttr = "_class";
constexpr std::string_view kColocationPrefix = "loc:@";
constexpr std::string_view kOutputShapesAttr = "_output_shapes";

void MapColocation(const TransformContext& context, AttrValueMap& attrs) {
  const auto it = attrs.find(kColocationAttr);
  if (it == attrs.end() || !it->second.has_list()) return;
  std::vector<std::string> groups;
  for (std::string_view group : it->second.list().s()) {
    if (!absl::ConsumePrefix(&group, kColocationPrefix)) {
      groups.emplace_back(group);
    } else if (const std::optional<std::string> node = context.MapName(group)) {
      groups.push_back(absl::StrCat(kColocationPrefix, *node));
    }
  }
  if (groups.empty()) {
    attrs.erase(it);
  } else {
    it->second = MakeAttrValue(groups);
  }
}

// The shape of a placeholder of `graph`, as every version understands it.
tf::TensorShapeProto PlaceholderShape(const Graph& graph,
                                      const tf::TensorShapeProto& shape) {
  return LacksScalarPlaceholders(graph.versions()) && shape.dim().empty()
             ? PartialTensorShape().ToProto()
             : shape;
}

tf::TensorShapeProto RecordedShape(const Graph& graph, OutputTensor tensor) {
  const AttrSlice attrs = tensor.node->attrs();
  if (const tf::AttrValue* shapes = attrs.Find(kOutputShapesAttr);
      shapes != nullptr && tensor.index < shapes->list().shape_size()) {
    return shapes->list().shape(tensor.index);
  }
  const std::string& op = tensor.node->type_string();
  if (const tf::AttrValue* shape = attrs.Find("shape");
      shape != nullptr && op.starts_with("Placeholder"))
    return PlaceholderShape(graph, shape->shape());
  if (const tf::AttrValue* value = attrs.Find("value");
      value != nullptr && op == "Const")
    return value->tensor().tensor_shape();
  return PartialTensorShape().ToProto();
}

}  // namespace

absl::Status CopyOp(TransformContext& context, const Node& original,
                    tf::NodeDef* copy) {
  AttrValueMap& attrs = *copy->mutable_attr();
  attrs.erase(kOutputShapesAttr);
  MapColocation(context, attrs);
  if (const auto it = attrs.find("shape");
      it != attrs.end() && !context.is_same_graph() &&
      original.type_string() == "Placeholder") {
    *it->second.mutable_shape() =
        PlaceholderShape(context.source(), it->second.shape());
  }
  if (IsEnter(original))
    attrs["frame_name"].set_s(context.MapFrame(FrameName(original)));
  if (const auto it = attrs.find("shared_name");
      it != attrs.end() && it->second.s() == original.name()) {
    it->second.set_s(copy->name());
  }
  return absl::OkStatus();
}

absl::StatusOr<Node*> KeepControlInputIfPossible(TransformContext& context,
                                                 const Edge& edge) {
  return context.is_same_graph() ? edge.src() : nullptr;
}

absl::StatusOr<OutputTensor> ReplaceInputWithPlaceholder(
    TransformContext& context, const Edge& edge) {
  const OutputTensor tensor = edge.source();
  tf::DataType type = tensor.node->output_type(tensor.index);
  if (type == tf::DT_INVALID) type = edge.dst()->input_type(edge.dst_input());
  if (type == tf::DT_INVALID) {
    return InvalidArgument("the type of its input '", tensor.name(),
                           "' is unknown, so no placeholder can stand for it");
  }
  std::string name = tensor.node->name();
  if (tensor.index > 0) absl::StrAppend(&name, "_", tensor.index);
  Node* placeholder;
  HLOPIPE_RETURN_IF_ERROR(
      NodeBuilder(context.NewNodeName(name), "Placeholder")
          .Attr("dtype", BaseType(type))
          .Attr("shape", RecordedShape(context.source(), tensor))
          .Finalize(&context.destination(), &placeholder));
  return OutputTensor{placeholder, 0};
}

absl::StatusOr<OutputTensor> KeepInputIfPossible(TransformContext& context,
                                                 const Edge& edge) {
  if (context.is_same_graph()) return edge.source();
  return ReplaceInputWithPlaceholder(context, edge);
}

}  // namespace hlopipe
