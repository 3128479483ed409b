// Tables of what each pass did, and of the work under each attribute.
//
//   PassStatistics statistics;
//   options.instrumentation.push_back(&statistics);  // Last, to time no hook.
//   HLOPIPE_RETURN_IF_ERROR(pipeline.Run(module, options).status());
//   std::cerr << statistics.Table() << CostTable(module);

#ifndef HLOPIPE_PASSES_INSTRUMENT_STATISTICS_H_
#define HLOPIPE_PASSES_INSTRUMENT_STATISTICS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "hlo/base/stopwatch.h"
#include "hlo/cost/cost.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"

namespace hlopipe {

class PassStatistics : public Instrumentation {
 public:
  absl::Status BeforePass(std::string_view pass, const Module& module) override;
  absl::Status AfterPass(std::string_view pass, const Module& module,
                         bool changed) override;
  void OnRewrite(std::string_view pass, std::string_view rule,
                 const Instruction* root) override;

  // A row for each pass, in the order of their first runs, and below it one for
  // each of its rules that fired.
  std::string Table() const;

  // What the run has shown of its loops, for CostTable.
  const TripCounts& trips() const { return trips_; }

 private:
  struct Row {
    std::string pass;
    int64_t runs = 0;
    double seconds = 0;
    int64_t rewrites = 0;
    int64_t growth = 0;  // In instructions.
    absl::btree_map<std::string, int64_t> rules;
  };

  std::vector<Row> rows_;
  Row* running_ = nullptr;
  Stopwatch stopwatch_;
  TripCounts trips_;
};

// A row for each value of each attribute, with the estimates of hlo/cost for
// the TripsOfLoops. If devices exchange data, a second table has the bytes that
// each sends, for each collective and each value.
std::string CostTable(const Module& module,
                      const CustomCalls* custom_calls = nullptr,
                      const TripCounts& earlier = {});

// After a blank line, a row for each memory space with its peak. Empty unless
// `copy-insertion` has run. `target` may be null.
std::string MemoryTable(const Module& module, const Target* target);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_INSTRUMENT_STATISTICS_H_
