// `--compare`, with which hlo-opt reports what another compiler did to the
// attributes of a module, and runs no passes itself.

#ifndef HLOPIPE_TOOLS_COMPARE_FLAGS_H_
#define HLOPIPE_TOOLS_COMPARE_FLAGS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "compiler/api/load.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/run_files.h"
#include "passes/core/attribute_policy.h"

namespace hlopipe {

class CompareFlags {
 public:
  // Adds the positional AFTER too, so it must follow InputFlags::AddTo.
  void AddTo(CommandLine& command_line);
  void ListFiles(RunFiles& files) const;

  // Whether any argument of a comparison was given, so that the tool must call
  // Run.
  bool requested() const {
    return compare_ || after_ || report_ || fail_on_ || !keys_.empty();
  }

  // Writes the report to `output`, and then returns an error if it shows that
  // attributes were lost or changed.
  absl::Status Run(const std::string& input, LoadOptions options,
                   const AttributePolicies& policies,
                   std::string_view output) const;

 private:
  bool compare_ = false;
  std::optional<std::string> after_;
  std::optional<std::string> report_;
  std::optional<std::string> fail_on_;
  std::vector<std::string> keys_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_COMPARE_FLAGS_H_
