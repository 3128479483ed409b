// Finds the signature of an op by its name. Registries are layered: the user's
// ops and a graph's functions (function_library.h) lie over the built-in ops.
//
//   OpRegistry ops;
//   HLOPIPE_RETURN_IF_ERROR(ops.Register("Twice(x: T) -> (y: T) [T: type]"));
//   HLOPIPE_ASSIGN_OR_RETURN(const tf::OpDef* op, ops.LookUp("MatMul"));
//
// Signatures live as long as their registry. Const methods are thread-safe.

#ifndef HLOPIPE_COMPILER_GRAPH_OP_REGISTRY_H_
#define HLOPIPE_COMPILER_GRAPH_OP_REGISTRY_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/proto/graph.pb.h"

namespace hlopipe {

class OpRegistryInterface {
 public:
  virtual ~OpRegistryInterface() = default;

  // Null if the op is unknown.
  virtual const tf::OpDef* Find(std::string_view name) const = 0;
  // Of all ops that Find knows, in no particular order.
  virtual std::vector<std::string_view> Names() const = 0;

  // NotFound, with the nearest name, if the op is unknown.
  absl::StatusOr<const tf::OpDef*> LookUp(std::string_view name) const;
};

// TensorFlow's ops that hlopipe knows. Each is parsed on its first use.
const OpRegistryInterface& BuiltinOps();

// A user's own ops.
class OpRegistry final : public OpRegistryInterface {
 public:
  // `base` may be null, and must outlive this registry.
  explicit OpRegistry(const OpRegistryInterface* base = &BuiltinOps())
      : base_(base) {}

  // Refuses an invalid signature, and a name that is taken here or in `base`.
  absl::Status Register(const tf::OpDef& op);
  // The same for the form of op_spec.h.
  absl::Status Register(std::string_view spec);

  const tf::OpDef* Find(std::string_view name) const override;
  std::vector<std::string_view> Names() const override;

 private:
  const OpRegistryInterface* base_;
  absl::node_hash_map<std::string, tf::OpDef> ops_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_OP_REGISTRY_H_
