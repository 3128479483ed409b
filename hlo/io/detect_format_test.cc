// Tests of format.h and wire.h.

#include "hlo/io/detect_format.h"

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/output.h"
#include "hlo/io/wire.h"

namespace hlopipe {
namespace {

using enum Content;
using namespace std::string_literals;

std::string Field(uint32_t number, const std::string& payload) {
  std::string field;
  AppendWireBytes(number, payload, &field);
  return field;
}

std::string BinaryModule() {
  const std::string instruction = Field(1, "x") + Field(2, "parameter");
  return Field(1, "m") + Field(2, "main") +
         Field(3, Field(1, "main") + Field(2, instruction));
}

std::string BinaryGraph() {
  return Field(1, Field(1, "y") + Field(2, "Relu") + Field(3, "x")) +
         Field(2, Field(1, Field(1, Field(1, "function"))));
}

TEST(WireTest, WalksEveryWireType) {
  const std::string bytes =
      "\x08\x96\x01\x11"
      "12345678\x1D"
      "1234" +
      Field(300, "abc");
  WireReader reader(bytes);
  EXPECT_EQ(reader.Next()->encoded, "\x08\x96\x01");
  EXPECT_EQ(reader.Next()->number, 2);
  EXPECT_EQ(reader.Next()->number, 3);
  EXPECT_EQ(reader.Next()->payload, "abc");
  EXPECT_FALSE(reader.Next());
  EXPECT_OK(reader.status());
}

TEST(WireTest, TellsTruncatedFromDamaged) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"\x0A\x05xy", "truncated"},
      {"\x08\x96", "truncated"},
      {"\x0D\1", "truncated"},
      {"\x0F", "damaged"},
      {"\0\0"s, "damaged"},
      {"\x08" + std::string(11, '\xFF'), "damaged"},
  };
  for (const auto& [bytes, words] : cases) {
    WireReader reader(bytes);
    while (reader.Next()) continue;
    EXPECT_ERROR(reader.status(), words);
  }
}

TEST(FormatTest, KnowsBinaryMessagesWholeOrTruncated) {
  const std::string meta_graph =
      Field(1, Field(1, "v1") + Field(2, Field(1, "op"))) +
      Field(2, BinaryGraph());
  const std::pair<std::string, Content> cases[] = {
      {BinaryModule(), kHloModuleProto},
      {Field(1, BinaryModule()), kHloProto},
      {Field(1, Field(1, BinaryModule())), kHloSnapshot},
      {BinaryGraph(), kGraphDef},
      {meta_graph, kMetaGraphDef},
      {"\x08\x01" + Field(2, meta_graph), kSavedModel},
  };
  for (const auto& [bytes, content] : cases) {
    const Format format = {content, false};
    EXPECT_EQ(DetectFormat(bytes).value(), format);
    EXPECT_EQ(DetectFormat(bytes.substr(0, bytes.size() - 2)).value(), format);
  }
}

TEST(FormatTest, KnowsText) {
  constexpr std::pair<std::string_view, Content> kCases[] = {
      {"HloModule m", kHloText},
      {"\n// comment\nENTRY e {", kHloText},
      {"node { ROOT x = f32[] parameter(0) }", kHloText},
      {"module { x = f32[] parameter(0) }", kHloText},
      {"what is this?", kHloText},
      {"module @jit_f attributes {} {", kStableHlo},
      {"#loc1 = loc(\"x\")\r\nmodule {\r\n func.func @main", kStableHlo},
      {"// A comment.\nfunc.func @main() {", kStableHlo},
      {"\"builtin.module\"() ({", kStableHlo},
      {"# comment\r\nname: \"m\"", kHloModuleProto},
      {"hlo_module { name: \"m\" }", kHloProto},
      {"hlo < hlo_module: { } >", kHloSnapshot},
      {"node {\n  name: \"x\"", kGraphDef},
      {"library { } node { }", kGraphDef},
      {"meta_info_def { tags: \"serve\" }", kMetaGraphDef},
      {"saved_model_schema_version: 1", kSavedModel},
  };
  for (const auto& [text, content] : kCases) {
    EXPECT_EQ(DetectFormat(text).value(), (Format{content, true})) << text;
  }
}

TEST(FormatTest, SaysWhatOtherFilesAre) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"PK\3\4....arr_0.npy", "--inputs"},
      {"PK\3\4....metadata.json", "model.export"},
      {"PK\3\4....model.json", "zip archive"},
      {"feed { id { node_name: \"x\" } }", "--config"},
      {" \r\n", "empty"},
      {"\177ELF\2\1\1", "binary data"},
  };
  for (const auto& [bytes, words] : kCases) {
    EXPECT_ERROR(DetectFormat(bytes), words);
  }
}

TEST(FormatTest, ANameOverridesTheContents) {
  const std::string wrapped = Field(1, BinaryModule());
  EXPECT_EQ(ResolveFormat("hlo", wrapped).value(), Format{});
  EXPECT_EQ(ResolveFormat("pb", wrapped).value(), (Format{kHloProto, false}));
  EXPECT_EQ(ResolveFormat("graph-pb", wrapped).value(),
            (Format{kGraphDef, false}));
  EXPECT_EQ(ResolveFormat("pbtxt", "?").value(),
            (Format{kHloModuleProto, true}));
  EXPECT_EQ(ResolveFormat("stablehlo", "?").value(), Format{kStableHlo});
  EXPECT_EQ(ResolveFormat("stablehlo", "ML\xEFR\1").value(),
            (Format{kStableHlo, false}));
  EXPECT_EQ(ResolveFormat("graph-pb", "ML\xEFR\1").value(),
            (Format{kGraphDef, false}));
  EXPECT_ERROR(ResolveFormat("mlir", ""), "not one of auto|hlo");
}

TEST(FormatTest, ExplainsFolders) {
  const std::string folder = testing::TempDir() + "/dumps";
  std::filesystem::create_directory(folder);
  EXPECT_ERROR(FolderError(folder), "no SavedModel");
  ASSERT_OK(WriteFile(folder + "/module_0.f.after_optimizations.txt", "x"));
  ASSERT_OK(WriteFile(folder + "/module_0.f.before_optimizations.txt", "x"));
  EXPECT_ERROR(FolderError(folder),
               "dumps/module_0.f.before_optimizations.txt");
  EXPECT_FALSE(IsSavedModelFolder(folder));
  ASSERT_OK(WriteFile(folder + "/saved_model.pb", "x"));
  EXPECT_TRUE(IsSavedModelFolder(folder));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace hlopipe
