#include "compiler/graph/graph_file.h"

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto_io.h"
#include "compiler/graph/test_util.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/io/output.h"

namespace hlopipe {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGraph = "node { name: 'x' op: 'NoOp' }";

absl::StatusOr<GraphFile> Parse(std::string bytes) {
  return GraphFile::Parse(Input::FromBytes("in", std::move(bytes)).value());
}

std::string Contents(const std::string& path) {
  return std::string(Input::Read(path).value().contents());
}

absl::Status Write(const GraphFile& file, std::string_view path) {
  OutputSet outputs;
  const absl::Status status = file.Write(path, outputs);
  return status.ok() ? outputs.Commit() : status;
}

TEST(GraphFileTest, ReadsAndWritesEveryKindInBothForms) {
  const std::pair<GraphFileKind, std::string> kCases[] = {
      {GraphFileKind::kGraphDef, absl::StrCat("# A comment.\n", kGraph)},
      {GraphFileKind::kMetaGraphDef, absl::StrCat("graph_def {", kGraph, "}")},
      {GraphFileKind::kSavedModel,
       absl::StrCat("meta_graphs { graph_def {", kGraph, "} }")},
  };
  for (const auto& [kind, text] : kCases) {
    ASSERT_OK_AND_ASSIGN(GraphFile file, Parse(text));
    for (std::string_view name : {"g.pb", "still_binary", "g.pbtxt"}) {
      const std::string path = absl::StrCat(testing::TempDir(), "/", name);
      ASSERT_OK(Write(file, path));
      ASSERT_OK_AND_ASSIGN(file, GraphFile::Read(path));
      EXPECT_EQ(file.kind(), kind);
      EXPECT_EQ(file.is_text(), name == "g.pbtxt");
      EXPECT_EQ(file.graph_def().node(0).name(), "x");
    }
  }
}

TEST(GraphFileTest, PrefersTheServingGraph) {
  ASSERT_OK_AND_ASSIGN(const GraphFile file, Parse(R"(
      meta_graphs { meta_info_def { tags: "train" } }
      meta_graphs { meta_info_def { tags: ["serve", "tpu"] } }
      meta_graphs { meta_info_def { tags: "serve" } })"));
  EXPECT_EQ(&file.meta_graph(), &file.model().meta_graphs(2));
}

TEST(GraphFileTest, UnknownFieldsPassOrAreRefused) {
  const std::string bytes =
      ProtoFromText<tf::GraphDef>(kGraph).SerializeAsString() + "\x78\x05";
  const std::string path = testing::TempDir() + "/unknown.pb";
  ASSERT_OK_AND_ASSIGN(const GraphFile file, Parse(bytes));
  ASSERT_OK(Write(file, path));
  EXPECT_EQ(Contents(path), bytes);
  EXPECT_ERROR(Write(file, path + "txt"), "field 15 of GraphDef is unknown");
  EXPECT_ERROR(Parse("node { future: 1 }"), "\"future\"");
}

TEST(GraphFileTest, ACarriageReturnAloneEndsAComment) {
  ASSERT_OK_AND_ASSIGN(const GraphFile file,
                       Parse("node { name: 'a' } # one\rnode { name: 'b' }\r"));
  EXPECT_EQ(file.graph_def().node_size(), 2);
}

TEST(GraphFileTest, ErrorsNameThePlace) {
  const absl::Status status = Parse("node {\n\tname: 3\n}").status();
  EXPECT_ERROR(status, "in:2:8: error: ");
  EXPECT_ERROR(status, "\n\tname: 3\n\t      ^");
  EXPECT_ERROR(
      Parse(ProtoFromText<tf::GraphDef>(kGraph).SerializeAsString() + "\n\x7f"),
      "in: not a valid GraphDef");
  EXPECT_ERROR(Parse("node {"), "got: the end of the file");
  EXPECT_ERROR(Parse("HloModule m"), "in: not a GraphDef");
  EXPECT_ERROR(Parse("saved_model_schema_version: 1"), "has no graph");
  EXPECT_ERROR(GraphFile::Read(testing::TempDir()), "not a SavedModel");
  std::string deep = "node { experimental_type {";
  for (int i = 0; i < 100000; ++i) deep += "args {";
  EXPECT_ERROR(Parse(deep), "too deep");
}

TEST(GraphFileTest, AFolderIsWrittenWithItsVariables) {
  const std::string from = testing::TempDir() + "/from",
                    to = testing::TempDir() + "/to";
  fs::create_directories(from + "/variables");
  ASSERT_OK(
      WriteFile(from + "/saved_model.pbtxt",
                absl::StrCat("meta_graphs { graph_def {", kGraph, "} }")));
  ASSERT_OK(WriteFile(from + "/variables/variables.index", "index"));
  ASSERT_OK(WriteFile(from + "/fingerprint.pb", "stale"));
  ASSERT_OK_AND_ASSIGN(const GraphFile file, GraphFile::Read(from));
  EXPECT_EQ(file.folder(), from);
  for (const std::string& folder : {to, from}) {
    ASSERT_OK(Write(file, folder));
    EXPECT_OK(GraphFile::Read(folder));
    EXPECT_EQ(Contents(folder + "/variables/variables.index"), "index");
    EXPECT_FALSE(fs::exists(folder + "/fingerprint.pb"));
  }
}

TEST(ProtoIoTest, ReadsAConfigInBothForms) {
  const std::string path = testing::TempDir() + "/config";
  const auto config =
      ProtoFromText<tf::Config>("feed { id { node_name: 'x' } shape {} }");
  for (bool as_text : {false, true}) {
    ASSERT_OK(WriteFile(path, SerializeProto(config, as_text).value()));
    tf::Config read;
    ASSERT_OK(ReadProtoFile(path, &read));
    EXPECT_EQ(read.feed(0).id().node_name(), "x");
  }
}

}  // namespace
}  // namespace hlopipe
