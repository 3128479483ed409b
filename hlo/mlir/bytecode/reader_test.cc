#include "hlo/mlir/bytecode/reader.h"

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string TestFile(std::string_view name) {
  const auto input =
      Input::Read(absl::StrCat("hlo/mlir/bytecode/testdata/", name));
  EXPECT_OK(input);
  return std::string(input.ok() ? input->contents() : "");
}

std::string Generic(const Tree& tree) {
  std::string text;
  PrintText(tree, {.generic = true},
            [&](std::string_view part) { text += part; });
  return text;
}

std::string ErrorOf(std::string_view bytes) {
  return std::string(ReadBytecode(bytes).status().message());
}

// --- Files that MLIR wrote.

using WrittenFileTest = testing::TestWithParam<std::string>;

INSTANTIATE_TEST_SUITE_P(
    All, WrittenFileTest,
    testing::Values("first_version.0", "first_version.2", "first_version.5",
                    "first_version.6", "first_version.0.9.0",
                    "first_version.0.10.0", "first_version.0.12.0",
                    "first_version.0.14.0", "first_version.1.0.0",
                    "first_version.1.17.0", "quantized.6", "quantized.1.17.0",
                    "sharded.6", "sharded.1.17.0", "unversioned.5",
                    "unversioned.6"));

TEST_P(WrittenFileTest, GivesTheTreeOfItsText) {
  const std::string name = GetParam().substr(0, GetParam().find('.'));
  const std::string text = TestFile(name + ".mlir");
  const std::string bytes = TestFile(GetParam() + ".mlirbc");
  EXPECT_TRUE(IsBytecode(bytes));
  EXPECT_FALSE(IsBytecode(text));
  ASSERT_OK_AND_ASSIGN(const auto expected, ParseText(text, name));
  ASSERT_OK_AND_ASSIGN(const auto tree, ReadBytecode(bytes));
  EXPECT_EQ(Generic(*tree), Generic(*expected));
}

TEST(ReaderTest, KeepsLocations) {
  const std::string bytes = TestFile("first_version.1.17.0.mlirbc");
  ASSERT_OK_AND_ASSIGN(const auto tree, ReadBytecode(bytes));
  const Location name =
      tree->module()->regions[0].last->regions[0].first->location;
  EXPECT_EQ(name->text, "jit(f)/neg");
  const Location callee = name->items[0]->items[0];
  EXPECT_EQ(callee->text, "f.py");
  EXPECT_THAT(callee->integers, ElementsAre(3, 8, 3, 12));
  EXPECT_THAT(name->items[0]->items[1]->integers, ElementsAre(9, 1));
}

TEST(ReaderTest, ReadsALaterArtifactAsFarAsItsOpsAreKnown) {
  const std::string later = absl::StrReplaceAll(
      TestFile("first_version.1.17.0.mlirbc"), {{"v1.17.0", "v9.17.0"}});
  EXPECT_OK(ReadBytecode(later));
  EXPECT_THAT(
      ErrorOf(absl::StrReplaceAll(later, {{"negate_v1", "negate_v2"}})),
      StartsWith("vhlo.negate_v2 \"jit(f)/neg\" at f.py:3:8: this op is "
                 "unknown: the file was written by 'StableHLO_v9.17.0', and "
                 "hlopipe knows StableHLO up to 1.20.0"));
}

TEST(ReaderTest, RefusesAFileThatIsCutShort) {
  const std::string bytes = TestFile("first_version.0.9.0.mlirbc");
  for (size_t size = 0; size < bytes.size(); ++size)
    ASSERT_THAT(ErrorOf(bytes.substr(0, size)), HasSubstr(", offset "));
}

// --- Files made by hand.

// Each is written in its longest form.
std::string Numbers(std::initializer_list<uint64_t> numbers) {
  std::string bytes;
  for (const uint64_t number : numbers) {
    bytes += '\0';
    for (int shift = 0; shift < 64; shift += 8)
      bytes += static_cast<char>(number >> shift);
  }
  return bytes;
}

std::string Section(char id, const std::string& bytes) {
  return id + Numbers({bytes.size()}) + bytes;
}

// An op at the unknown location, with the parts that the bits of `mask` name.
std::string OpWith(char mask, const std::string& parts) {
  return Numbers({0}) + mask + Numbers({0}) + parts;
}

// A file of version 0 that has one op, "builtin.x". All entries are builtin.
struct File {
  // Gives the op a dictionary that holds the last attribute.
  void UseLastAttribute() {
    attributes.push_back(Numbers({1, 1, 1, attributes.size() - 1}));
    op = OpWith(1, Numbers({attributes.size() - 1}));
  }

  std::string Bytes() const {
    std::string sizes = Numbers({attributes.size(), types.size()});
    std::string entries;
    for (const std::vector<std::string>* list : {&attributes, &types}) {
      for (const std::string& entry : *list) {
        sizes += Numbers({0, 1, entry.size() * 2 + 1});
        entries += entry;
      }
    }
    return "ML\xefR" + Numbers({version}) + '\0' +
           Section(0, Numbers({2, 2, 8}) + "builtin" + '\0' + 'x' + '\0') +
           Section(1, Numbers({1, 0, 0, 1, 1})) + Section(2, entries) +
           Section(3, sizes) + Section(4, Numbers({2}) + op);
  }

  uint64_t version = 0;
  // The unknown location, and "x".
  std::vector<std::string> attributes = {Numbers({15}), Numbers({2, 1})};
  std::vector<std::string> types = {Numbers({5})};  // f32
  std::string op = OpWith(0, "");
};

// Each array holds the one before it, `width` times.
File NestedArrays(int depth, uint64_t width) {
  File file;
  for (int i = 0; i < depth; ++i) {
    std::string array = Numbers({0, width});
    for (uint64_t j = 0; j < width; ++j)
      array += Numbers({file.attributes.size() - 1});
    file.attributes.push_back(array);
  }
  file.UseLastAttribute();
  return file;
}

TEST(ReaderTest, PutsALoneOpIntoAModule) {
  const std::string bytes = File().Bytes();
  ASSERT_OK_AND_ASSIGN(const auto tree, ReadBytecode(bytes));
  EXPECT_EQ(tree->module()->name->text, "builtin.module");
  EXPECT_EQ(tree->module()->regions[0].first->name->text, "builtin.x");
}

TEST(ReaderTest, RefusesALaterContainer) {
  EXPECT_THAT(ErrorOf(File{.version = 7}.Bytes()),
              StartsWith("version 7 of MLIR's bytecode is unknown"));
}

TEST(ReaderTest, RefusesAnAttributeThatContainsItself) {
  File file;
  file.attributes.push_back(Numbers({0, 1, 2}));
  file.UseLastAttribute();
  EXPECT_THAT(ErrorOf(file.Bytes()),
              AllOf(StartsWith("builtin.x: "), HasSubstr("contains itself")));
}

TEST(ReaderTest, LimitsTheDepthOfAttributes) {
  EXPECT_OK(ReadBytecode(NestedArrays(kMaxNesting - 2, 1).Bytes()));
  EXPECT_THAT(ErrorOf(NestedArrays(kMaxNesting - 1, 1).Bytes()),
              HasSubstr("nested more than 256 deep"));
}

TEST(ReaderTest, LimitsTheDepthOfAttributesThatAreReadFromTheInsideOut) {
  File file = NestedArrays(kMaxNesting, 1);
  std::string all = Numbers({0, kMaxNesting});
  for (uint64_t i = 0; i < kMaxNesting; ++i) all += Numbers({2 + i});
  file.attributes.push_back(all);
  file.UseLastAttribute();
  EXPECT_THAT(ErrorOf(file.Bytes()), HasSubstr("nested more than 256 deep"));
}

TEST(ReaderTest, LimitsWhatSharedAttributesExpandTo) {
  EXPECT_OK(ReadBytecode(NestedArrays(10, 2).Bytes()));
  EXPECT_THAT(ErrorOf(NestedArrays(100, 2).Bytes()), HasSubstr("expands"));
}

TEST(ReaderTest, LimitsTheDepthOfRegions) {
  File file;
  for (int i = 0; i < kMaxNesting; ++i)
    file.op = OpWith(16, Numbers({2, 1, 0, 2}) + file.op);
  EXPECT_THAT(ErrorOf(file.Bytes()), "");
  file.op = OpWith(16, Numbers({2, 1, 0, 2}) + file.op);
  EXPECT_THAT(ErrorOf(file.Bytes()), HasSubstr("regions are nested more than"));
}

TEST(ReaderTest, ChecksCountsBeforeItTakesMemory) {
  File file;
  file.op = OpWith(2, Numbers({uint64_t{1} << 60}));
  EXPECT_THAT(ErrorOf(file.Bytes()), HasSubstr("there is no room for"));
}

TEST(ReaderTest, ChecksTheSizeOfAConstant) {
  File file;
  file.types.push_back(Numbers({13, 1, /*3, in zigzag*/ 6, 0}));
  file.attributes.push_back(Numbers({18, 1, 8}) + "12345678");
  file.UseLastAttribute();
  EXPECT_THAT(ErrorOf(file.Bytes()),
              HasSubstr("8 bytes are not 3 elements of f32"));
}

TEST(ReaderTest, RefusesAnOpThatUsesItsOwnResult) {
  File file;
  file.op =
      OpWith(16, Numbers({2, 1, 1, 2}) + OpWith(6, Numbers({1, 0, 1, 0})));
  EXPECT_THAT(ErrorOf(file.Bytes()), HasSubstr("used before it is defined"));
}

}  // namespace
}  // namespace hlopipe::mir
