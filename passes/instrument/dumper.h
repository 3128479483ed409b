// Dumps a module on its way through a pipeline, under the names that XLA's
// `--xla_dump_to` gives:
//
//   module_0000.NAME.before_optimizations
//   module_0000.NAME.0001.hlo-opt.after_cse.before_dce
//   module_0000.NAME.after_optimizations

#ifndef HLOPIPE_PASSES_INSTRUMENT_DUMPER_H_
#define HLOPIPE_PASSES_INSTRUMENT_DUMPER_H_

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"
#include "re2/re2.h"

namespace hlopipe {

class Dumper : public Instrumentation {
 public:
  // Gets the name of a file, without folder and extension.
  using Writer =
      std::function<absl::Status(std::string_view stem, const Module& module)>;

  struct Options {
    int64_t module_id = 0;
    // The module is dumped before and after each pass in whose name this is
    // found. As in XLA, `.*` leaves out passes that changed nothing. It may be
    // null, and must outlive the Dumper.
    const RE2* passes = nullptr;
  };

  Dumper(const Options& options, Writer write)
      : options_(options), write_(std::move(write)) {}

  // Call these before the pipeline, and after it has succeeded.
  absl::Status Start(const Module& module);
  absl::Status Finish(const Module& module);
  // What those two will call their dumps.
  std::array<std::string, 2> FirstAndLastStems(const Module& module) const;

  absl::Status BeforePass(std::string_view pass, const Module& module) override;
  absl::Status AfterPass(std::string_view pass, const Module& module,
                         bool changed) override;

 private:
  std::string Stem(std::string_view stage, const Module& module) const;
  absl::Status Dump(std::string_view stage, const Module& module) const;

  const Options options_;
  const Writer write_;
  std::string previous_pass_ = "pipeline-start";
  bool previous_changed_ = true;
  int64_t step_ = 0;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_INSTRUMENT_DUMPER_H_
