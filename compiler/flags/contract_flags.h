// The flags with which hlo-opt checks the attribute contract, and tells what
// became of the attributes.

#ifndef HLOPIPE_COMPILER_FLAGS_CONTRACT_FLAGS_H_
#define HLOPIPE_COMPILER_FLAGS_CONTRACT_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compiler/api/hlopipe.h"
#include "compiler/flags/flags.h"
#include "hlo/ir/module.h"
#include "passes/core/audit.h"
#include "passes/core/options.h"
#include "passes/core/pipeline.h"

namespace hlopipe {

class ContractFlags {
 public:
  void AddTo(CommandLine& command_line);
  // As a plugin does. Few of them have what `--explain` names, and a note on
  // blocked rewrites for each would flood a program that asked for no audit.
  void ExpectManyModules() { expects_many_modules_ = true; }

  bool verify_each() const { return verify_each_; }
  // Empty if no audit is to be written.
  const std::string& audit_path() const { return audit_path_; }

  // An audit that keeps events only if a flag needs them.
  Audit MakeAudit() const;
  // Runs `pipeline` under the checks. `options` must have an audit.
  absl::Status RunChecked(const Compiler& compiler, const Pipeline& pipeline,
                          RunOptions options, Module& module) const;

 private:
  std::string program_;
  bool verify_each_ = false;
  bool expects_many_modules_ = false;
  std::vector<std::string> required_attributes_;
  std::vector<std::string> explain_;
  std::string audit_path_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_FLAGS_CONTRACT_FLAGS_H_
