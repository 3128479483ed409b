// The models are real ones; see testdata/make_models.py.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "compiler/api/load_graph.h"
#include "compiler/graph/graph_file.h"
#include "compiler/saved_model/saved_variables.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"

namespace hlopipe {
namespace {

using testing::ElementsAre;

absl::StatusOr<GraphFile> ReadModel(std::string_view name) {
  return GraphFile::Read(absl::StrCat("compiler/saved_model/testdata/", name));
}

absl::StatusOr<std::vector<Literal>> RunModel(
    std::string_view name, const GraphLoadOptions& options,
    absl::Span<const Literal> arguments) {
  HLOPIPE_ASSIGN_OR_RETURN(const GraphFile file, ReadModel(name));
  HLOPIPE_ASSIGN_OR_RETURN(const auto module,
                           LoadGraph(file, {.graph = options}));
  HLOPIPE_ASSIGN_OR_RETURN(const Literal result,
                           EvaluateModule(*module, arguments));
  std::vector<Literal> outputs;
  for (const Literal& output : result.elements()) outputs.push_back(output);
  return outputs;
}

TEST(SavedModelTest, SortsInputsAndOutputsByKey) {
  for (const std::string feed : {"x:1x3", "serving_default_x:0:1x3"}) {
    ASSERT_OK_AND_ASSIGN(const auto outputs,
                         RunModel("objects", {.feeds = {feed}},
                                  {Literal::Scalar(2.0f),
                                   Literal::Array<float>({1, 3}, {1, 0, 1})}));
    EXPECT_THAT(outputs, ElementsAre(Literal::Scalar<int64_t>(8),
                                     Literal::Array<float>(
                                         {1, 4}, {16.5, 21.5, 26.5, 31.5})));
  }
}

TEST(SavedModelTest, LowersTheNamedSignature) {
  ASSERT_OK_AND_ASSIGN(const auto outputs,
                       RunModel("objects", {.signature = "bias"}, {}));
  EXPECT_THAT(outputs, ElementsAre(Literal::Vector<float>({1, 3, 5, 7})));
}

TEST(SavedModelTest, RestoresRenamedAndPartitionedVariables) {
  ASSERT_OK_AND_ASSIGN(
      const auto outputs,
      RunModel("sessions", {}, {Literal::Vector<int>({199, 67})}));
  EXPECT_THAT(outputs,
              ElementsAre(Literal::Array<float>({2, 2}, {408, 419, 144, 155})));
}

TEST(SavedModelTest, AFetchTakesThePlaceOfTheSignature) {
  ASSERT_OK_AND_ASSIGN(const auto outputs,
                       RunModel("sessions", {.fetches = {"bias/read"}}, {}));
  EXPECT_THAT(outputs, ElementsAre(Literal::Vector<float>({10, 20})));
}

TEST(SavedModelTest, SaysWhatToGiveInstead) {
  EXPECT_ERROR(RunModel("objects", {}, {}), "--feed=serving_default_x:1x3");
  EXPECT_ERROR(RunModel("objects", {.feeds = {"x:1x4"}}, {}), "[?,3]");
  EXPECT_ERROR(RunModel("objects", {.feeds = {"y:1x3"}}, {}),
               "no input 'y', only {scale, x}");
  EXPECT_ERROR(RunModel("objects", {.signature = "bais"}, {}),
               "may be bias, serving_default; did you mean 'bias'");
  EXPECT_ERROR(RunModel("objects", {.fetches = {"x"}, .signature = "bias"}, {}),
               "not both");
}

TEST(SavedModelTest, OpensTheCheckpointOnlyForAVariableThatItRestores) {
  ASSERT_OK_AND_ASSIGN(const GraphFile file, ReadModel("sessions"));
  SavedVariables variables(file.meta_graph(), "nowhere");
  ASSERT_OK_AND_ASSIGN(const std::optional<Literal> value,
                       variables.ValueOf("local"));
  EXPECT_FALSE(value.has_value());
  EXPECT_ERROR(variables.ValueOf("bias"), "nowhere/variables/variables.index");
}

}  // namespace
}  // namespace hlopipe
