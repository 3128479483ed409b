#include "passes/core/pipeline.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "passes/core/guards.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

// The verifier knows no target, so this completes its work.
absl::Status CheckCustomCalls(const Module& module, const Target* target) {
  if (target == nullptr || module.Count(Opcode::kCustomCall) == 0)
    return absl::OkStatus();
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions())
      HLOPIPE_RETURN_IF_ERROR(CheckCustomCall(instruction, *target));
  }
  return absl::OkStatus();
}

// Once `copy-insertion` has run, the module itself says that it is buffered.
Stage StageOfRun(const Module& module, Stage stated) {
  return module.buffer_stage() == BufferStage::kNone
             ? stated
             : std::max(stated, Stage::kBuffered);
}

RunOptions WithStageOf(const Module& module, RunOptions options) {
  options.stage = StageOfRun(module, options.stage);
  return options;
}

}  // namespace

class Pipeline::Runner {
 public:
  Runner(Module& module, const RunOptions& options)
      : module_(module),
        options_(WithStageOf(module, options)),
        rewriter_(module, options_),
        // Passes may feed each other along a chain, one link a round, and
        // every other round may leave some of them out.
        max_rounds_(100 + 2 * module.instruction_count()) {}

  bool changed() const { return rewriter_.rewrite_count() > 0; }

  absl::Status RunSteps(const Pipeline& pipeline,
                        bool only_incremental = false) {
    for (const Step& step : pipeline.steps_) {
      if (only_incremental &&
          (step.pass == nullptr || !step.pass->is_incremental()))
        continue;
      HLOPIPE_RETURN_IF_ERROR(step.pass != nullptr
                                  ? RunPass(*step.pass)
                                  : RunToFixedPoint(*step.fixed_point));
    }
    return absl::OkStatus();
  }

 private:
  // Most modules settle in a few rounds. One that does not has a long chain,
  // and to read all of it again for each link would be quadratic. So from then
  // on the other passes wait until the incremental ones are done.
  absl::Status RunToFixedPoint(const Pipeline& body) {
    constexpr int64_t kFullRounds = 8;
    bool only_incremental = false;
    for (int64_t round = 0; round < max_rounds_; ++round) {
      const int64_t before = rewriter_.rewrite_count();
      if (!only_incremental) busy_passes_.clear();
      HLOPIPE_RETURN_IF_ERROR(RunSteps(body, only_incremental));
      const bool changed = rewriter_.rewrite_count() != before;
      if (!changed && !only_incremental) return absl::OkStatus();
      only_incremental = changed && round + 1 >= kFullRounds;
    }
    return Internal("no fixed point after ", max_rounds_,
                    " rounds: these passes keep changing the module: ",
                    absl::StrJoin(busy_passes_, ", "));
  }

  absl::Status RunPass(const Pass& pass) {
    const int64_t before = rewriter_.rewrite_count();
    int64_t& settled_at = settled_at_.try_emplace(&pass, -1).first->second;
    if (settled_at == before) return absl::OkStatus();
    HLOPIPE_RETURN_IF_ERROR(CheckCancellation(options_.cancellation));

    for (Instrumentation* hooks : options_.instrumentation)
      HLOPIPE_RETURN_IF_ERROR(hooks->BeforePass(pass.name(), module_));
    absl::Status status = rewriter_.Run(pass);
    options_.stage = StageOfRun(module_, options_.stage);
    rewriter_.pass_context().AdvanceTo(options_.stage);
    const bool changed = rewriter_.rewrite_count() != before;
    if (changed) busy_passes_.insert(pass.name());
    // The copies that follow a pass in a buffered module are news to it too.
    const bool is_settled =
        pass.is_idempotent() && !rewriter_.pass_context().works_in_place();
    settled_at = is_settled ? rewriter_.rewrite_count() : before;
    // Hooks nest: the last to see a pass begin is the first to see it end.
    for (auto hooks = options_.instrumentation.rbegin();
         status.ok() && hooks != options_.instrumentation.rend(); ++hooks)
      status = (*hooks)->AfterPass(pass.name(), module_, changed);
    if (status.ok()) return status;
    for (Instrumentation* hooks : options_.instrumentation)
      hooks->AfterFailure(pass.name(), module_, status);
    return WithContext(status, absl::StrCat("pass ", pass.name()));
  }

  Module& module_;
  RunOptions options_;
  Rewriter rewriter_;
  const int64_t max_rounds_;
  // The rewrite count at which a pass is known to have nothing to do.
  absl::flat_hash_map<const Pass*, int64_t> settled_at_;
  absl::btree_set<std::string_view> busy_passes_;
};

void Pipeline::Add(std::unique_ptr<Pass> pass) {
  steps_.push_back({.pass = std::move(pass)});
}

void Pipeline::Add(Pipeline steps) {
  for (Step& step : steps.steps_) steps_.push_back(std::move(step));
}

void Pipeline::AddFixedPoint(Pipeline body) {
  steps_.push_back(
      {.fixed_point = std::make_unique<Pipeline>(std::move(body))});
}

absl::StatusOr<bool> Pipeline::Run(Module& module,
                                   const RunOptions& options) const {
  HLOPIPE_RETURN_IF_ERROR(CheckCustomCalls(module, options.target));
  if (empty()) return false;
  Runner runner(module, options);
  HLOPIPE_RETURN_IF_ERROR(runner.RunSteps(*this));
  return runner.changed();
}

}  // namespace hlopipe
