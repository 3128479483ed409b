#include "compiler/graph/graph_file.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/proto_io.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/message.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/detect_format.h"
#include "hlo/io/input.h"
#include "hlo/io/output.h"

namespace hlopipe {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBinaryModel = "saved_model.pb";
constexpr std::string_view kTextModel = "saved_model.pbtxt";
// A hash of the model, which is optional and would be wrong after an edit.
constexpr std::string_view kFingerprint = "fingerprint.pb";

std::optional<GraphFileKind> KindOf(Content content) {
  if (content == Content::kGraphDef) return GraphFileKind::kGraphDef;
  if (content == Content::kMetaGraphDef) return GraphFileKind::kMetaGraphDef;
  if (content == Content::kSavedModel) return GraphFileKind::kSavedModel;
  return std::nullopt;
}

// The message that a file of this kind holds.
google::protobuf::Message* RootOf(GraphFileKind kind, tf::SavedModel& model) {
  if (kind == GraphFileKind::kSavedModel) return &model;
  tf::MetaGraphDef* meta_graph = model.meta_graphs().empty()
                                     ? model.add_meta_graphs()
                                     : model.mutable_meta_graphs(0);
  if (kind == GraphFileKind::kMetaGraphDef) return meta_graph;
  return meta_graph->mutable_graph_def();
}

// Copies everything but the model and its fingerprint.
absl::Status CopyCompanions(const fs::path& from, const fs::path& to,
                            OutputSet& outputs) {
  // Listed first, since `to` may be inside `from`.
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator
           it(from, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && it != end; it.increment(error)) {
    paths.push_back(it->path().lexically_relative(from));
  }
  if (error) return InvalidArgument(from.string(), ": ", error.message());
  HLOPIPE_RETURN_IF_ERROR(outputs.CreateFolder(to.string()));
  for (const fs::path& path : paths) {
    if (path == kBinaryModel || path == kTextModel || path == kFingerprint)
      continue;
    const std::string source = (from / path).string();
    if (IsFolder(source)) {
      HLOPIPE_RETURN_IF_ERROR(outputs.CreateFolder((to / path).string()));
      continue;
    }
    HLOPIPE_ASSIGN_OR_RETURN(const Input input,
                             Input::Read(source, {.max_bytes = SIZE_MAX,
                                                  .decode = false,
                                                  .allow_empty = true}));
    HLOPIPE_RETURN_IF_ERROR(
        outputs.Write((to / path).string(), input.contents()));
  }
  return absl::OkStatus();
}

}  // namespace

std::string_view GraphFileKindName(GraphFileKind kind) {
  switch (kind) {
    case GraphFileKind::kGraphDef:
      return "GraphDef";
    case GraphFileKind::kMetaGraphDef:
      return "MetaGraphDef";
    case GraphFileKind::kSavedModel:
      return "SavedModel";
  }
}

GraphFile::GraphFile()
    : arena_(std::make_shared<google::protobuf::Arena>()),
      model_(google::protobuf::Arena::Create<tf::SavedModel>(arena_.get())) {}

absl::StatusOr<GraphFile> GraphFile::Read(std::string_view path) {
  if (!IsFolder(path)) {
    HLOPIPE_ASSIGN_OR_RETURN(const Input input, Input::Read(path));
    return Parse(input);
  }
  for (std::string_view name : {kBinaryModel, kTextModel}) {
    const fs::path model = fs::path(path) / name;
    if (std::error_code ignored; !fs::exists(model, ignored)) continue;
    HLOPIPE_ASSIGN_OR_RETURN(const Input input, Input::Read(model.string()));
    HLOPIPE_ASSIGN_OR_RETURN(
        GraphFile file,
        Parse(input, {Content::kSavedModel, name == kTextModel}));
    file.read_as_folder_ = true;
    return file;
  }
  return NotFound(path, ": the folder is not a SavedModel: it has no ",
                  kBinaryModel);
}

absl::StatusOr<GraphFile> GraphFile::Parse(const Input& input) {
  const absl::StatusOr<Format> format = DetectFormat(input.contents());
  HLOPIPE_RETURN_IF_ERROR(WithContext(format.status(), input.name()));
  return Parse(input, *format);
}

absl::StatusOr<GraphFile> GraphFile::Parse(const Input& input, Format format) {
  const std::optional<GraphFileKind> kind = KindOf(format.content);
  if (!kind)
    return InvalidArgument(input.name(),
                           ": not a GraphDef, MetaGraphDef or SavedModel");
  GraphFile file;
  file.kind_ = *kind;
  file.is_text_ = format.is_text;
  HLOPIPE_RETURN_IF_ERROR(ParseProto(input.name(), input.contents(),
                                     RootOf(*kind, *file.model_),
                                     format.is_text));
  if (file.model_->meta_graphs().empty())
    return InvalidArgument(input.name(), ": the SavedModel has no graph");
  if (kind == GraphFileKind::kSavedModel) {
    const fs::path folder = fs::path(input.name()).parent_path();
    file.folder_ = folder.empty() ? "." : folder.string();
  }
  return file;
}

const tf::MetaGraphDef& GraphFile::meta_graph() const {
  const auto rank = [](const tf::MetaGraphDef& graph) {
    const auto& tags = graph.meta_info_def().tags();
    return absl::c_linear_search(tags, "serve")
               ? tags.size()
               : std::numeric_limits<int>::max();
  };
  return *absl::c_min_element(
      model_->meta_graphs(),
      [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
}

absl::Status GraphFile::Write(std::string_view path, OutputSet& outputs) const {
  bool as_text = is_text_;
  if (!read_as_folder_ && path.ends_with(".pbtxt")) as_text = true;
  if (!read_as_folder_ && (path.ends_with(".pb") || path.ends_with(".meta")))
    as_text = false;
  const absl::StatusOr<std::string> contents =
      SerializeProto(*RootOf(kind_, *model_), as_text);
  HLOPIPE_RETURN_IF_ERROR(WithContext(contents.status(), path));
  return read_as_folder_ && path != "-" ? WriteFolder(path, *contents, outputs)
                                        : outputs.Write(path, *contents);
}

absl::Status GraphFile::WriteFolder(std::string_view path,
                                    std::string_view contents,
                                    OutputSet& outputs) const {
  const fs::path folder(path);
  std::error_code error;
  if (!fs::equivalent(folder_, folder, error))
    HLOPIPE_RETURN_IF_ERROR(CopyCompanions(folder_, folder, outputs));
  HLOPIPE_RETURN_IF_ERROR(outputs.Write(
      (folder / (is_text_ ? kTextModel : kBinaryModel)).string(), contents));
  for (std::string_view stale :
       {kFingerprint, is_text_ ? kBinaryModel : kTextModel})
    outputs.Remove((folder / stale).string());
  return absl::OkStatus();
}

}  // namespace hlopipe
