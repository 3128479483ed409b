#include "passes/collectives/collectives.h"

#include "absl/strings/str_cat.h"
#include "passes/core/pass_options.h"

namespace hlopipe {
namespace {

void RegisterCombiner(Opcode opcode, PassRegistry& registry) {
  const CombinerOptions defaults;
  registry.Add(
      absl::StrCat(opcode, "-combiner"),
      absl::StrCat("Makes one ", opcode, " of several independent ones."),
      {{"max_bytes", defaults.max_bytes, "of the results together"},
       {"max_count", defaults.max_count, "the most operands"},
       {"max_distance", defaults.max_distance,
        "the most instructions from one member to the next"}},
      [opcode](const PassOptionValues& values) {
        return MakeCollectiveCombiner(
            opcode, {values.Number("max_bytes"), values.Number("max_count"),
                     values.Number("max_distance")});
      });
}

}  // namespace

void RegisterCollectivePasses(PassRegistry& registry) {
  for (const Opcode opcode :
       {Opcode::kAllGather, Opcode::kAllReduce, Opcode::kReduceScatter})
    RegisterCombiner(opcode, registry);
  registry.Add("all-reduce-reassociate",
               "Adds the operands of two all-reduces, not their results.",
               MakeAllReduceReassociate);
  registry.Add("reduce-scatter-reassociate",
               "Adds the operands of two reduce-scatters, not their results.",
               MakeReduceScatterReassociate);
  registry.Add("all-reduce-folder",
               "Makes one all-reduce of an all-reduce of another.",
               MakeAllReduceFolder);
  registry.Add("reduce-scatter-creator",
               "Scatters an all-reduce of which each device takes one part.",
               MakeReduceScatterCreator);
  registry.Add("async-collective-creator",
               "Splits collectives into starts and dones.",
               {{"ops", PassOption::List{}, "the opcodes to take, if not all"},
                {"min_bytes", 0, "of the result"}},
               [](const PassOptionValues& values) {
                 return MakeAsyncCollectiveCreator(
                     {values.List("ops"), values.Number("min_bytes")});
               });
  registry.Add("convert-async-collectives-to-sync",
               "Joins the starts and dones that have no work between them.",
               MakeAsyncToSyncConverter);
  registry.Add("async-collective-replacer",
               "Joins the start and the done of each collective.",
               MakeAsyncCollectiveReplacer);
  const LatencyHidingOptions defaults;
  registry.Add(
      "latency-hiding-scheduler",
      "Orders instructions so that asynchronous collectives overlap with work.",
      {{"max_in_flight", defaults.max_in_flight,
        "the most collectives under way"},
       {"send_cost", defaults.send_cost,
        "how many bytes of memory are read while one is sent"}},
      [](const PassOptionValues& values) {
        return MakeLatencyHidingScheduler(
            {values.Number("max_in_flight"), values.Number("send_cost")});
      });
}

}  // namespace hlopipe
