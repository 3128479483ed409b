// Orders the nodes of a body, and follows values that nodes merely pass on.

#ifndef HLOPIPE_COMPILER_TF2XLA_NODE_ORDER_H_
#define HLOPIPE_COMPILER_TF2XLA_NODE_ORDER_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/body.h"

namespace hlopipe::internal {

// The vertices that `roots` depend on, roots included, each after its own
// dependencies. For a cycle it gives the error that `on_cycle` makes of it.
absl::StatusOr<std::vector<int>> PostOrder(
    int num_vertices, absl::Span<const int> roots,
    absl::FunctionRef<void(int vertex, std::vector<int>& append)> dependencies,
    absl::FunctionRef<absl::Status(absl::Span<const int>)> on_cycle);

// The error for a cycle, which lists its nodes by name.
absl::Status CycleError(const Body& body, absl::Span<const int> nodes);

// For a Merge that starts a loop: which input comes from a NextIteration.
std::optional<int> BackEdge(const Body& body, const BodyNode& merge);

// For each value of the body, the one that it is a mere copy of, or itself.
class Origins {
 public:
  // `order` has each node after its inputs, back edges aside, and an Exit
  // after the back edge of its variable.
  Origins(const Body& body, absl::Span<const int> order);

  Endpoint Of(Endpoint value) const { return origins_[body_.ValueOf(value)]; }
  // Whether each iteration passes the value of a loop's Merge on unchanged.
  bool IsInvariant(int merge) const;

 private:
  std::optional<Endpoint> Source(int node, int output) const;

  const Body& body_;
  std::vector<Endpoint> origins_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_NODE_ORDER_H_
