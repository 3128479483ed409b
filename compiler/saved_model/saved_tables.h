// The contents that the lookup tables of a model have once it is loaded: what
// the checkpoint restores, or what their initializers give.
//
//     SavedTables tables(file.meta_graph(), file.folder(), variables);
//     options.table_contents = [&](std::string_view name) {
//       return tables.ContentsOf(name);
//     };
//
// The initializers are those of the init op or, in a graph without one, all
// that it has. One runs only when its table is asked for. The graph and the
// variables must outlive this. Not thread-safe.

#ifndef HLOPIPE_COMPILER_SAVED_MODEL_SAVED_TABLES_H_
#define HLOPIPE_COMPILER_SAVED_MODEL_SAVED_TABLES_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/saved_model/saved_variables.h"
#include "compiler/tf2xla/lower_options.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

class SavedTables {
 public:
  // `folder` is empty unless the graph is that of a SavedModel. `options` has
  // the ops and the kernels with which initializers are run.
  SavedTables(const tf::MetaGraphDef& meta_graph, std::string_view folder,
              SavedVariables& variables, const LowerOptions& options = {});

  // As LowerOptions::table_contents.
  absl::StatusOr<std::optional<Literal>> ContentsOf(std::string_view name);

 private:
  struct Initializer {
    std::string_view node;
    std::optional<absl::Status> outcome;
  };

  absl::Status Plan();
  absl::StatusOr<std::optional<Literal>> Restored(std::string_view name);
  absl::Status Run(Initializer& initializer);

  const tf::MetaGraphDef& meta_graph_;
  const std::string folder_;
  SavedVariables& variables_;
  const LowerOptions options_;
  // The initializers and what they need, with the names of assets filled in.
  std::shared_ptr<tf::GraphDef> graph_;
  std::vector<Initializer> initializers_;
  // By the names of the tables that nodes of the graph itself create: those
  // nodes, and the initializers that take them.
  absl::flat_hash_map<std::string_view, std::string_view> nodes_;
  absl::flat_hash_map<std::string_view, std::vector<int>> takers_;
  absl::flat_hash_map<std::string, Literal> contents_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_SAVED_MODEL_SAVED_TABLES_H_
