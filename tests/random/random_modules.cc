// The long run of the random-module tests.

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "compiler/flags/flags.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/output.h"
#include "tests/random/random_trial.h"
#include "tools/process.h"

namespace hlopipe {
namespace {

struct Flags {
  int64_t first = 0;
  int64_t count = 100'000;
  int64_t max_failures = 10;
  std::vector<std::string> passes;
  std::vector<std::string> opcodes;
  bool sharded = false;
  bool dynamic = false;
  std::string keep = ".";
  std::string samples;
};

// XLA's verifier takes far longer to start than a trial takes, so it is given
// only two outputs: that of `default`, and another that the seed picks.
absl::Status Write(const RandomTrial::Sample& sample, int64_t seed,
                   const std::string& folder) {
  const std::string stem = absl::StrCat(folder, "/", seed);
  HLOPIPE_RETURN_IF_ERROR(WriteFile(stem + ".input.hlo", sample.input));
  for (size_t i = 0; i < sample.outputs.size(); ++i) {
    const auto& [passes, text] = sample.outputs[i];
    if (passes != "default" && i != seed % sample.outputs.size()) continue;
    HLOPIPE_RETURN_IF_ERROR(
        WriteFile(absl::StrCat(stem, ".output.", passes, ".hlo"), text));
  }
  return absl::OkStatus();
}

absl::Status Run(const Flags& flags) {
  std::vector<Opcode> opcodes;
  for (const std::string& name : flags.opcodes) {
    if (!OpcodeNamed(name))
      return UsageError(absl::StrCat("unknown opcode '", name, "'"));
    opcodes.push_back(*OpcodeNamed(name));
  }
  std::vector<std::string> passes = flags.passes;
  if (passes.empty() && flags.sharded)
    passes = RandomTrial::PartitioningPipelines();
  if (passes.empty() && flags.dynamic) passes = RandomTrial::PaddingPipelines();
  HLOPIPE_ASSIGN_OR_RETURN(const RandomTrial trial,
                           RandomTrial::Create(passes));
  int64_t passed = 0, failed = 0;
  for (int64_t seed = flags.first;
       seed < flags.first + flags.count && failed < flags.max_failures;
       ++seed) {
    RandomTrial::Sample sample;
    RandomTrial::Sample* const wanted =
        flags.samples.empty() ? nullptr : &sample;
    const absl::Status status = flags.sharded ? trial.RunSharded(seed, wanted)
                                : flags.dynamic
                                    ? trial.RunDynamic(seed, wanted)
                                    : trial.Run(seed, opcodes, wanted);
    if (wanted != nullptr)
      HLOPIPE_RETURN_IF_ERROR(Write(sample, seed, flags.samples));
    ++(status.ok() ? passed : failed);
    if (status.ok()) continue;
    const std::string path = absl::StrCat(flags.keep, "/seed_", seed, ".hlo");
    HLOPIPE_RETURN_IF_ERROR(WriteFile(path, status.message()));
    absl::PrintF("failed: %s\n", path);
  }
  absl::PrintF("%d passed, %d failed\n", passed, failed);
  return failed == 0 ? absl::OkStatus()
                     : Internal(
                           "once they are fixed, keep these in "
                           "tests/random/regressions");
}

}  // namespace
}  // namespace hlopipe

int main(int argc, char** argv) {
  hlopipe::Flags flags;
  hlopipe::CommandLine command_line(
      "random_modules",
      "Checks the passes on random modules, and shrinks those that fail.");
  command_line
      .Example("random_modules --passes=algsimp --opcode=pad --opcode=slice",
               "try one family of rules")
      .Example("random_modules --sharded --count=20000", "try the partitioner")
      .Flag("first=SEED", &flags.first, "the first seed")
      .Flag("count=N", &flags.count, "how many modules; 100000")
      .Flag("max-failures=N", &flags.max_failures, "when to give up; 10")
      .Flag("passes=LIST", &flags.passes,
            "a pipeline to try, instead of each pass; repeatable")
      .Flag("opcode=NAME", &flags.opcodes,
            "an opcode to draw, instead of all; repeatable")
      .Flag("sharded", &flags.sharded,
            "partition modules with random shardings")
      .Flag("dynamic", &flags.dynamic,
            "pad and simplify modules with dynamic sizes")
      .Flag("keep=FOLDER", &flags.keep, "where failures are written")
      .Flag("samples=FOLDER", &flags.samples,
            "where each module and two of its outputs are written");
  return hlopipe::RunTool(command_line, argc, argv,
                          [&] { return hlopipe::Run(flags); });
}
