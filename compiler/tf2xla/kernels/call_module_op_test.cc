#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "compiler/tf2xla/kernel_testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "passes/core/audit.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

// A node `y` that calls `module` on x = {1, 2}.
GraphCase Call(std::string_view module, std::string_view attributes,
               std::string_view result, std::string_view error = "") {
  const std::string escaped = absl::StrReplaceAll(
      module, {{" ", "\\040"}, {"\n", "\\n"}, {"\"", "\\042"}});
  return {absl::StrCat(R"(
            def twice(v: float) -> (w: float) {
              w = AddV2(v, v)
            }
            x = Placeholder() dtype=float
            y = XlaCallModule(x) Tout=[float] module=)",
                       escaped, " ", attributes),
          {"x = f32[2] {1,2}"},
          {absl::StrCat("y", result.empty() ? "" : " = ", result)},
          std::string(error)};
}

constexpr std::string_view kTimesFirst = R"(
  func.func @main(%n: tensor<i32>, %x: tensor<?xf32>) -> tensor<2xf32> {
    %f = stablehlo.convert %n : (tensor<i32>) -> tensor<f32>
    %b = stablehlo.broadcast_in_dim %f, dims = []
        : (tensor<f32>) -> tensor<2xf32>
    %y = stablehlo.multiply %x, %b
        : (tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32>
    return %y : tensor<2xf32>
  })";

TEST(CallModuleTest, PassesThePlatformsIndex) {
  const auto call = [](std::string_view more, std::string_view result,
                       std::string_view error = "") {
    return Call(kTimesFirst, absl::StrCat("version=9 Sout=[[2]] ", more),
                result, error);
  };
  ExpectGraphs({call("platforms=[TPU,CUDA,CPU]", "f32[2] {2,4}"),
                call("platforms=[TPU,CUDA]", "f32[2] {0,0}")});
  ExpectGraphs(
      {call("platforms=[TPU,CUDA,CPU]", "f32[2] {1,2}"),
       call("platforms=[TPU,CPU]", "", "exported for TPU, CPU, and not for"),
       call("platforms=[TPU,CPU] disabled_checks=[platform]", "f32[2] {0,0}")},
      {.platform = "cuda"});
}

TEST(CallModuleTest, PassesTheSizesThatOldVersionsName) {
  ExpectGraphs({
      Call(kTimesFirst, "version=2 Sout=[[-1]] dim_args_spec=[0.0]",
           "f32[2] {2,4}"),
      Call(kTimesFirst, "version=2 Sout=[[-1]] dim_args_spec=[0.1]", "",
           "'0.1' in dim_args_spec"),
      Call(kTimesFirst, "version=2 Sout=[[-1]] dim_args_spec=[0.0,0.0]", "",
           "must begin with 2 integer scalars"),
  });
}

constexpr std::string_view kAsserts = R"(
  func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
    %n = stablehlo.get_dimension_size %x, dim = 0
        : (tensor<?xf32>) -> tensor<i32>
    %ok = stablehlo.compare NE, %n, %n
        : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%ok, %n)
        {error_message = "b is {0}", has_side_effect = true}
        : (tensor<i1>, tensor<i32>) -> ()
    return %x : tensor<?xf32>
  })";

TEST(CallModuleTest, ChecksWhatIsNotDisabled) {
  ExpectGraphs({
      Call(kAsserts, "version=9 Sout=[[-1]]", "", "b is 2"),
      Call(kAsserts,
           "version=10 Sout=[?] disabled_checks=[shape_assertions] "
           "use_shardy_partitioner=true",
           "f32[2] {1,2}"),
      Call(kAsserts, "version=9 Sout=[[3]] disabled_checks=[shape_assertions]",
           "", "result 0 is f32[2], but Sout says [3]"),
      Call(kAsserts, "version=11 Sout=[?]", "", "has version 11"),
      Call("module", "version=9 Sout=[?]", "",
           "node 'y' (XlaCallModule): module:1:"),
  });
}

constexpr std::string_view kCallsBack = R"(
  func.func @main(%t: !stablehlo.token, %x: tensor<2xf32>)
      -> (!stablehlo.token, tensor<2xf32>) {
    %a = stablehlo.custom_call @tf.call_tf_function(%x)
        {tf.backend_config = {called_index = 0 : i64}}
        : (tensor<2xf32>) -> tensor<2xf32>
    %b:2 = stablehlo.custom_call @tf.call_tf_function(%t, %a)
        {has_side_effect = true, tf.backend_config = {called_index = 0 : i64}}
        : (!stablehlo.token, tensor<2xf32>) -> (!stablehlo.token, tensor<2xf32>)
    return %b#0, %b#1 : !stablehlo.token, tensor<2xf32>
  })";

TEST(CallModuleTest, CallsTheGraphsFunctionsWithAndWithoutTokens) {
  ExpectGraphs({
      Call(kCallsBack, "version=9 Sout=[[2]] function_list=[twice]",
           "f32[2] {4,8}"),
      Call(kCallsBack, "version=9 Sout=[[2]]", "",
           "none of the 0 in function_list"),
  });
}

TEST(CallModuleTest, ConstantsInCallsLoopsAndBranchesAreWeights) {
  const GraphCase test = Call(R"(
    func.func private @add(%x: tensor<2xf32>) -> tensor<2xf32> {
      %w = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
      %y = stablehlo.add %x, %w : tensor<2xf32>
      return %y : tensor<2xf32>
    }
    func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %a = call @add(%x) : (tensor<2xf32>) -> tensor<2xf32>
      %b = stablehlo.while(%s = %a) : tensor<2xf32>
      cond {
        %w = stablehlo.constant dense<[3.0, 1.0]> : tensor<2xf32>
        %d = stablehlo.dot %s, %w : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
        %n = stablehlo.constant dense<19.0> : tensor<f32>
        %p = stablehlo.compare LT, %d, %n : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %p : tensor<i1>
      } do {
        %t = func.call @add(%s) : (tensor<2xf32>) -> tensor<2xf32>
        stablehlo.return %t : tensor<2xf32>
      }
      %i = stablehlo.constant dense<1> : tensor<i32>
      %c = "stablehlo.case"(%i) ({
        stablehlo.return %b : tensor<2xf32>
      }, {
        %w = stablehlo.constant dense<[10.0, 100.0]> : tensor<2xf32>
        %m = stablehlo.multiply %b, %w : tensor<2xf32>
        stablehlo.return %m : tensor<2xf32>
      }) : (tensor<i32>) -> tensor<2xf32>
      return %c : tensor<2xf32>
    })",
                              "version=9 Sout=[[2]]", "f32[2] {40,800}");
  const LowerOptions options = {.min_weight_bytes = 8};
  ExpectGraphs({test});
  ExpectGraphs({test}, options);
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerCase(test, options));
  EXPECT_EQ(lowered.weights.size(), 3);
}

TEST(CallModuleTest, TheNodeIsAScope) {
  constexpr std::string_view kTagged = R"(
    func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %a = stablehlo.abs %x : tensor<2xf32> loc("a")
      %b = stablehlo.sine %a {mhlo.frontend_attributes = {k = "in"}}
          : tensor<2xf32> loc("b")
      return {mhlo.frontend_attributes = {r = "1"}} %b : tensor<2xf32> loc("c")
    })";
  Audit audit;
  ASSERT_OK_AND_ASSIGN(
      const LoweredGraph lowered,
      LowerCase(
          Call(kTagged, "version=9 Sout=[?] @k=out @inlineable=false", ""),
          {.audit = &audit}));
  std::vector<std::string> tagged;
  for (const Computation* computation : lowered.module->computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      for (const Attribute& hint : instruction->attributes()) {
        tagged.push_back(absl::StrCat(instruction->metadata().fields().op_name,
                                      " ", hint.key.view(), "=",
                                      hint.value.view()));
      }
    }
  }
  EXPECT_THAT(tagged, UnorderedElementsAre("y inlineable=false", "y k=out",
                                           "y/a k=out", "y/b k=in"));
  std::vector<std::string> events;
  for (const AuditEvent& event : audit.events()) {
    events.push_back(absl::StrCat(Name(event.kind), " ", event.instruction, " ",
                                  absl::StrJoin(event.values, ",")));
  }
  EXPECT_THAT(events, ElementsAre("eliminated y/c 1", "overridden y/b in,out"));
}

}  // namespace
}  // namespace hlopipe
