// Evaluates modules that have instructions without a meaning on the host:
// custom calls, infeeds and outfeeds, and on one device also collectives. Each
// stands for an unknown function, which gives made-up results, and the same
// ones again for the same operands. So a changed operand shows in what follows.
//
//   StandIns stand_ins(make_array, same, options);
//   absl::StatusOr<Literal> want = stand_ins.Record(before, arguments);
//   absl::StatusOr<Literal> got = stand_ins.Replay(after, arguments);

#ifndef HLOPIPE_PASSES_TESTING_STAND_INS_H_
#define HLOPIPE_PASSES_TESTING_STAND_INS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ops/device_groups.h"
#include "passes/core/call_graph.h"

namespace hlopipe {

class StandIns {
 public:
  using ArrayMaker = std::function<absl::StatusOr<Literal>(Shape)>;
  // Whether an instruction gets the same operands in both tuples.
  using Equality =
      std::function<bool(const Instruction*, const Literal&, const Literal&)>;

  StandIns(ArrayMaker make_array, Equality same,
           const EvaluationOptions& options)
      : make_array_(std::move(make_array)),
        same_(std::move(same)),
        options_(options) {}

  absl::StatusOr<Literal> Record(const Module& module,
                                 absl::Span<const Literal> arguments);
  // Fails unless each side effect happens as often as it was recorded, with the
  // same operands.
  absl::StatusOr<Literal> Replay(const Module& module,
                                 absl::Span<const Literal> arguments);

  // The same on all devices. If `module` is the recorded one `partitioned`,
  // more or fewer devices may run an effect, so those are not counted; and it
  // is a FailedPrecondition if an unknown function has other shapes now.
  using PerDevice = absl::Span<const std::vector<Literal>>;
  absl::StatusOr<std::vector<Literal>> Record(const Module& module,
                                              DeviceGrid grid,
                                              PerDevice arguments);
  absl::StatusOr<std::vector<Literal>> Replay(const Module& module,
                                              DeviceGrid grid,
                                              PerDevice arguments,
                                              bool partitioned);

 private:
  struct Call {
    Literal operands;
    Literal result;
    int64_t effects = 0;  // Those recorded, less those replayed.
  };

  void BeginReplay();
  absl::Status CheckEffects() const;
  absl::StatusOr<std::vector<Literal>> RunOnDevices(const Module& module,
                                                    DeviceGrid grid,
                                                    PerDevice arguments,
                                                    bool partitioned);
  absl::StatusOr<Literal> RunModule(const Module& module,
                                    absl::Span<const Literal> arguments);
  absl::StatusOr<Literal> Run(const Computation* computation,
                              absl::Span<const Literal> arguments,
                              const CallGraph& graph);
  absl::StatusOr<Literal> Run(const Instruction* instruction,
                              absl::Span<const Literal> operands,
                              const CallGraph& graph);
  absl::StatusOr<Literal> StandIn(const Instruction* instruction,
                                  absl::Span<const Literal> operands,
                                  bool has_effect);
  absl::StatusOr<Literal> MakeUp(Shape shape);

  const ArrayMaker make_array_;
  const Equality same_;
  EvaluationOptions options_;
  bool replaying_ = false;
  bool had_custom_calls_ = false;
  int64_t steps_left_ = 0;
  // By a description of the function.
  absl::btree_map<std::string, std::vector<Call>> calls_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_TESTING_STAND_INS_H_
