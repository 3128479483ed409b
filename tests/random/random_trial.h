// Tries every pass, and the default pipeline, on a random module.

#ifndef HLOPIPE_TESTS_RANDOM_RANDOM_TRIAL_H_
#define HLOPIPE_TESTS_RANDOM_RANDOM_TRIAL_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "passes/core/pipeline.h"
#include "passes/testing/random_module.h"

namespace hlopipe {

class RandomTrial {
 public:
  // Each of `pipelines` is tried by itself; none means all that have a name.
  static absl::StatusOr<RandomTrial> Create(
      std::vector<std::string> pipelines = {});

  // The text of a module, and of what each pipeline that changed it made of it.
  struct Sample {
    std::string input;
    std::vector<std::pair<std::string, std::string>> outputs;
  };

  // The seed picks the module, the numerics and the policies. An error holds
  // the shrunk module as a file that Replay reads.
  absl::Status Run(uint64_t seed, const std::vector<Opcode>& opcodes = {},
                   Sample* sample = nullptr) const;

  // The same for a RandomShardedModule, and one of the pipelines.
  absl::Status RunSharded(uint64_t seed, Sample* sample = nullptr) const;
  // Those that RunSharded is meant for.
  static std::vector<std::string> PartitioningPipelines();

  // The same for a RandomDynamicModule, and each of the pipelines.
  absl::Status RunDynamic(uint64_t seed, Sample* sample = nullptr) const;
  static std::vector<std::string> PaddingPipelines();

  // For a file that begins with the lines `// passes: ...`, `// policies: ...`
  // and `// numerics: ...`.
  static absl::Status Replay(std::string_view file);

 private:
  absl::StatusOr<std::unique_ptr<Module>> Draw(
      uint64_t seed, const std::vector<Opcode>& opcodes) const;

  std::vector<std::pair<std::string, Pipeline>> pipelines_;
  Pipeline fusion_;  // Gives some of the modules fusions to begin with.
};

}  // namespace hlopipe

#endif  // HLOPIPE_TESTS_RANDOM_RANDOM_TRIAL_H_
