// The Python objects that a TF2 SavedModel describes. The model must outlive
// this.

#ifndef HLOPIPE_COMPILER_SAVED_MODEL_OBJECT_GRAPH_H_
#define HLOPIPE_COMPILER_SAVED_MODEL_OBJECT_GRAPH_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "compiler/graph/proto/object_graph.pb.h"

namespace hlopipe::internal {

class ObjectGraph {
 public:
  static constexpr int kRoot = 0;

  explicit ObjectGraph(const tf::SavedObjectGraph& objects);

  // An empty object if there is none of that id.
  const tf::SavedObject& operator[](std::optional<int> id) const;
  // The attribute `name` of the object `parent`.
  std::optional<int> Child(std::optional<int> parent,
                           std::string_view name) const;

  // The object that a tensor of the checkpoint belongs to, as in
  // "layers/0/kernel/.ATTRIBUTES/VARIABLE_VALUE".
  std::optional<int> OwnerOf(std::string_view key) const;
  // The name that the user gave to that variable alone, or else the attributes
  // that lead to it: "layers/0/kernel". So it is the same in all signatures.
  // Empty if it is none of the objects.
  std::string VariableName(std::string_view key) const;

 private:
  std::optional<int> Follow(std::string_view path) const;

  const tf::SavedObjectGraph& objects_;
  absl::flat_hash_map<std::pair<int, std::string_view>, int> children_;
  // How many of the variables that functions capture have each name.
  absl::flat_hash_map<std::string_view, int> bearers_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_SAVED_MODEL_OBJECT_GRAPH_H_
