#include "compiler/tf2xla/sparse_gradient.h"

#include <ranges>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "compiler/graph/data_type.h"
#include "compiler/tf2xla/body.h"

namespace hlopipe::internal {
namespace {

// They take a variable, indices and rows.
constexpr std::string_view kScatters[] = {
    "ResourceScatterAdd", "ResourceScatterSub", "ScatterAdd", "ScatterSub"};

bool Sums(const BodyNode& node, int input) {
  if (node.def->op() == "UnsortedSegmentSum") return input < 2;
  return input > 0 && absl::c_linear_search(kScatters, node.def->op());
}

// Whether each row of the input becomes one of the output, and an index keeps
// its value. So gradients are gathered up and scaled.
bool KeepsRows(const BodyNode& node, int input) {
  const std::string_view op = node.def->op();
  if (op == "ConcatV2") return input + 1 < node.inputs.size();
  if (op == "Mul" || op == "Neg") {
    return node.input_types[input] != tf::DT_INT32 &&
           node.input_types[input] != tf::DT_INT64;
  }
  if (op == "Cast") {
    return node.output_types[0] == tf::DT_INT32 ||
           node.output_types[0] == tf::DT_INT64;
  }
  return op == "Identity" || MergesSparseGradient(node);
}

}  // namespace

bool MergesSparseGradient(const BodyNode& node) {
  return node.role == Role::kMerge &&
         (absl::StrContains(node.def->name(), "/cond_grad/") ||
          absl::StrContains(node.def->name(), "/cond_resource_grad/"));
}

std::vector<bool> FindSummedRows(const Body& body,
                                 absl::Span<const int> order) {
  std::vector<bool> summed(body.nodes.size(), true);
  for (const Endpoint result : body.results) summed[result.node] = false;
  for (const int id : std::views::reverse(order)) {
    const BodyNode& node = body.nodes[id];
    for (int i = 0; i < node.inputs.size(); ++i) {
      if (!Sums(node, i) && !(summed[id] && KeepsRows(node, i)))
        summed[node.inputs[i].node] = false;
    }
  }
  return summed;
}

}  // namespace hlopipe::internal
