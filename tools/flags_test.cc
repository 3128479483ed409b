#include "compiler/flags/flags.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "tools/process.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;

class FlagsTest : public testing::Test {
 protected:
  FlagsTest() {
    command_line_.Example("tool in.hlo", "read a module")
        .Positional("INPUT", &input_)
        .Flag("o=FILE", &output_, "where to write")
        .Flag("no-verify", &no_verify_, "skip the verifier")
        .Section("More")
        .Flag("emit=hlo|pb", &emit_, "the format")
        .Flag("bisect-limit-of-rewrites=N", &limit_, "stop early")
        .Flag("feed=NAME", &feeds_, "an input")
        .Flag(
            "never=X",
            [](std::string_view) { return absl::InvalidArgumentError("no"); },
            "fails");
  }

  std::string input_, output_, emit_;
  bool no_verify_ = false;
  std::optional<int64_t> limit_;
  std::vector<std::string> feeds_;
  CommandLine command_line_{"tool", "Does things."};
};

TEST_F(FlagsTest, ReadsEverySpelling) {
  ASSERT_OK(command_line_.Parse({"--feed=a=1", "-", "-o", "-", "--no_verify",
                                 "-emit=pb", "--feed", "b",
                                 "--bisect-limit-of-rewrites", "-1"}));
  EXPECT_EQ(input_, "-");
  EXPECT_EQ(output_, "-");
  EXPECT_TRUE(no_verify_);
  EXPECT_EQ(emit_, "pb");
  EXPECT_EQ(limit_, -1);
  EXPECT_THAT(feeds_, ElementsAre("a=1", "b"));
}

TEST_F(FlagsTest, LastValueCountsAndDashesEndTheFlags) {
  ASSERT_OK(command_line_.Parse(
      {"--no-verify", "--no-verify=false", "-o=a", "--o=b", "--", "--help"}));
  EXPECT_FALSE(no_verify_);
  EXPECT_EQ(output_, "b");
  EXPECT_EQ(input_, "--help");
  EXPECT_EQ(limit_, std::nullopt);
}

TEST_F(FlagsTest, MistakesAreUsageErrors) {
  const std::pair<std::vector<std::string_view>, std::string_view> cases[] = {
      {{}, "INPUT is missing"},
      {{"a", "b"}, "unexpected argument 'b'"},
      {{"--emitt=pb"}, "unknown flag '--emitt'; did you mean '--emit'?"},
      {{"--emit=dot"}, "--emit: 'dot' is not one of hlo, pb"},
      {{"-o"}, "-o needs a value: FILE"},
      {{"-o", "--no-verify"}, "-o needs a value"},
      {{"--no-verify=maybe"}, "expected true or false"},
      {{"--bisect-limit-of-rewrites=1x"}, "expected an integer, got '1x'"},
      {{"--never=1"}, "--never: no"},
  };
  for (const auto& [arguments, words] : cases) {
    const absl::Status status = command_line_.Parse(arguments);
    EXPECT_ERROR(status, words);
    EXPECT_EQ(ExitCode(status), 2);
  }
}

TEST_F(FlagsTest, AnOptionalValueNeverTakesTheNextArgument) {
  std::vector<std::string> passes;
  command_line_.Flag("print[=PASSES]", &passes, "show them");
  ASSERT_OK(command_line_.Parse({"--print", "in.hlo", "--print=a,b"}));
  EXPECT_THAT(passes, ElementsAre("", "a,b"));
  EXPECT_THAT(CommaSeparated(passes), ElementsAre("a", "b"));
  EXPECT_EQ(input_, "in.hlo");
}

TEST_F(FlagsTest, AQueryNeedsNoOtherArgument) {
  command_line_.Query("version", [] { return "1.0"; }, "print the version");
  ASSERT_OK(command_line_.Parse({"--version"}));
  EXPECT_EQ(command_line_.answer(), "1.0");
}

TEST_F(FlagsTest, HelpStartsWithExamples) {
  ASSERT_OK(command_line_.Parse({"--help", "--unknown"}));
  EXPECT_EQ(command_line_.answer(), R"(tool: Does things.

Examples:
  tool in.hlo
      read a module

Usage: tool INPUT [FLAGS]

Flags:
  -o FILE                   where to write
  --no-verify               skip the verifier

More:
  --emit=hlo|pb             the format
  --bisect-limit-of-rewrites=N
                            stop early
  --feed=NAME               an input
  --never=X                 fails
)");
}

TEST_F(FlagsTest, RunToolGivesTheExitCode) {
  const char* argv[] = {"tool", "in.hlo"};
  const auto succeed = [] { return absl::OkStatus(); };
  const auto fail = [] { return absl::InvalidArgumentError("bad"); };
  EXPECT_EQ(RunTool(command_line_, 2, argv, succeed), 0);
  EXPECT_EQ(RunTool(command_line_, 2, argv, fail), 1);
  EXPECT_EQ(RunTool(command_line_, 1, argv, succeed), 2);
}

TEST(FormatErrorTest, NamesTheProgramUnlessThereIsAPlace) {
  EXPECT_EQ(FormatError("tool", absl::NotFoundError("a: gone")),
            "tool: error: a: gone\n");
  EXPECT_EQ(FormatError("tool", absl::NotFoundError("a:1:2: error: x\n ^\n")),
            "a:1:2: error: x\n ^\n");
  EXPECT_EQ(FormatError("tool", UsageError("x")),
            "tool: error: x\nSee 'tool --help'.\n");
}

}  // namespace
}  // namespace hlopipe
