// The flags with which every tool that runs passes is told which, and how.

#ifndef HLOPIPE_COMPILER_FLAGS_PASS_FLAGS_H_
#define HLOPIPE_COMPILER_FLAGS_PASS_FLAGS_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/run_files.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/options.h"
#include "passes/core/pipeline.h"
#include "passes/core/registry.h"

namespace hlopipe {

class PassFlags {
 public:
  // `--target` and `--without` add to `default_target`, which must outlive it.
  explicit PassFlags(std::string_view default_passes,
                     const AttributePolicies& default_policies = {},
                     const Target* default_target = nullptr)
      : default_passes_(default_passes),
        default_policies_(default_policies),
        default_target_(default_target) {}

  void AddTo(CommandLine& command_line);
  // Sets the passes to run if `--passes` is not given, for a tool in which they
  // depend on another flag.
  void SetDefault(std::string_view passes) { default_passes_ = passes; }

  void ListFiles(RunFiles& files) const;

  // A mistake in the flags is a usage error.
  absl::StatusOr<Pipeline> MakePipeline(const PassRegistry& registry) const;
  // Their target lives as long as these flags, or a copy of them.
  absl::StatusOr<RunOptions> MakeRunOptions() const;

  // A copy of these flags that runs only `pass`, with the options that it has
  // in the pipeline.
  PassFlags OnlyPass(std::string_view pass) const;
  // The same for any passes, with the same ones disabled.
  PassFlags WithPasses(std::string_view passes) const;
  // A command line that would set these flags.
  std::vector<std::string> ToArguments() const;

 private:
  const std::string& passes() const {
    return passes_ ? *passes_ : default_passes_;
  }

  absl::StatusOr<const Target*> GetTarget() const;

  std::string default_passes_;
  std::optional<std::string> passes_;
  std::vector<std::string> disabled_;
  AttributePolicies default_policies_;
  std::vector<std::string> policies_;
  std::string numerics_ = "default";
  std::string stage_ = "values";
  const Target* default_target_;
  std::optional<std::string> target_path_;
  std::vector<std::string> without_;
  // Read once, since the file may be a pipe.
  mutable std::shared_ptr<const Target> target_;
  std::string program_;
};

// What `--list-passes` prints.
std::string ListPasses(const PassRegistry& registry);

// A usage error, which suggests the nearest name, unless `registry` has `pass`.
absl::Status CheckPassName(const PassRegistry& registry, std::string_view flag,
                           std::string_view pass);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_FLAGS_PASS_FLAGS_H_
