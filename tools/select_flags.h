// The flags with which hlo-opt writes only a part of its result.

#ifndef HLOPIPE_TOOLS_SELECT_FLAGS_H_
#define HLOPIPE_TOOLS_SELECT_FLAGS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/output_flags.h"
#include "hlo/io/output.h"
#include "hlo/ir/module.h"
#include "hlo/text/printer.h"
#include "passes/core/attribute_policy.h"

namespace hlopipe {

class SelectFlags {
 public:
  void AddTo(CommandLine& command_line);
  // A mistake in the flags is a usage error.
  absl::Status Check(const OutputFlags& output) const;

  bool has_filter() const { return filter_.has_value(); }
  bool has_extract() const { return extract_.has_value(); }

  // Reduces `module` to what `--extract` names. Does nothing without that flag.
  absl::Status ApplyExtract(Module& module,
                            const AttributePolicies& policies) const;
  // Writes the instructions that `--filter` selects. Call it only if that flag
  // was given.
  absl::Status WriteFiltered(const Module& module, const PrintOptions& options,
                             Output& output) const;

 private:
  std::optional<std::string> filter_;
  std::optional<std::string> extract_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_SELECT_FLAGS_H_
