// A file that holds TensorFlow graphs: a GraphDef, a MetaGraphDef or a
// SavedModel, in binary or in text. The content tells which.
//
//   HLOPIPE_ASSIGN_OR_RETURN(GraphFile file, GraphFile::Read("model.pb"));
//   for (const tf::NodeDef& node : file.graph_def().node()) ...
//   return file.Write("model.pbtxt", outputs);
//
// Errors name the file. The messages live on an arena that the GraphFile owns.
// Const methods are thread-safe.

#ifndef HLOPIPE_COMPILER_GRAPH_GRAPH_FILE_H_
#define HLOPIPE_COMPILER_GRAPH_GRAPH_FILE_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "google/protobuf/arena.h"
#include "hlo/io/format.h"
#include "hlo/io/input.h"

namespace hlopipe {

class OutputSet;

enum class GraphFileKind { kGraphDef, kMetaGraphDef, kSavedModel };

// "GraphDef", "MetaGraphDef" or "SavedModel".
std::string_view GraphFileKindName(GraphFileKind kind);

class GraphFile {
 public:
  // `path` is a file, a SavedModel's folder, or "-" for standard input.
  static absl::StatusOr<GraphFile> Read(std::string_view path);
  static absl::StatusOr<GraphFile> Parse(const Input& input);
  static absl::StatusOr<GraphFile> Parse(const Input& input, Format format);

  GraphFile(GraphFile&&) = default;
  GraphFile& operator=(GraphFile&&) = default;

  GraphFileKind kind() const { return kind_; }
  bool is_text() const { return is_text_; }
  // The folder of a SavedModel, which has its variables; empty for other kinds.
  const std::string& folder() const { return folder_; }

  // Each kind as if it were a SavedModel: there is at least one MetaGraphDef,
  // and around a bare GraphDef it is otherwise empty.
  const tf::SavedModel& model() const { return *model_; }
  tf::SavedModel* mutable_model() { return model_; }

  // The main graph: the first of those tagged "serve" that has the fewest other
  // tags, or else the first.
  const tf::MetaGraphDef& meta_graph() const;
  const tf::GraphDef& graph_def() const { return meta_graph().graph_def(); }

  // Keeps the messages alive; for Tensor::FromProto.
  std::shared_ptr<const void> owner() const { return arena_; }

  // Adds the same kind of file to `outputs`: as text if `path` ends in
  // ".pbtxt", in binary if in ".pb" or ".meta", and otherwise as it was read. A
  // SavedModel that was read as a folder is written as one, with its variables
  // and assets.
  absl::Status Write(std::string_view path, OutputSet& outputs) const;

 private:
  GraphFile();

  absl::Status WriteFolder(std::string_view path, std::string_view contents,
                           OutputSet& outputs) const;

  std::shared_ptr<google::protobuf::Arena> arena_;
  tf::SavedModel* model_;
  GraphFileKind kind_ = GraphFileKind::kGraphDef;
  bool is_text_ = false;
  bool read_as_folder_ = false;
  std::string folder_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_GRAPH_FILE_H_
