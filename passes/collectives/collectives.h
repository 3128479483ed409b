// Passes that make the collectives of a module fewer, smaller or concurrent.
// None is part of `default`; see docs/collectives.md.
//
// Devices meet their collectives in the order of the program, so that stays the
// same for all of them. Where they may run different instructions, in the
// branches of a conditional or around a send, no collective moves.

#ifndef HLOPIPE_PASSES_COLLECTIVES_COLLECTIVES_H_
#define HLOPIPE_PASSES_COLLECTIVES_COLLECTIVES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hlo/ir/opcode.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"

namespace hlopipe {

struct CombinerOptions {
  int64_t max_bytes = 30 << 20;  // Of the results together.
  int64_t max_count = 256;
  // In instructions, from one member to the next. It bounds how long a result
  // is held back, and the time of the pass.
  int64_t max_distance = 4096;
};

// `all-reduce-combiner`, `all-gather-combiner`, `reduce-scatter-combiner`:
// collectives that differ only in their one operand, and of which none needs
// another, become one. Hints merge by policy; each element keeps its metadata.
//
//     a = all-reduce(x) {layer=1}       t = all-reduce(x, y) {layer="1,2"}
//     b = all-reduce(y) {layer=2}  =>   a, b = its elements
std::unique_ptr<Pass> MakeCollectiveCombiner(Opcode opcode,
                                             CombinerOptions options = {});

// `all-reduce-reassociate`, `reduce-scatter-reassociate`. On floats they round
// otherwise, so strict numerics leave those.
//
//     add(all-reduce(x), all-reduce(y))  =>  all-reduce(add(x, y))
std::unique_ptr<Pass> MakeAllReduceReassociate();
std::unique_ptr<Pass> MakeReduceScatterReassociate();

// `all-reduce-folder`: an all-reduce of an all-reduce becomes one, if each
// device then counts once. It rounds as the passes above do.
//
//     {{0,1},{2,3}} and then {{0,2},{1,3}}  =>  {{0,1,2,3}}
std::unique_ptr<Pass> MakeAllReduceFolder();

// `reduce-scatter-creator`, where the n-th device of each group takes the n-th
// part, however the offset is computed from its ids:
//
//     dynamic-slice(all-reduce(x), partition-id * 4)  =>  reduce-scatter(x)
std::unique_ptr<Pass> MakeReduceScatterCreator();

struct AsyncCollectiveOptions {
  std::vector<std::string> opcodes;  // None means all collectives.
  int64_t min_bytes = 0;             // Of the result.
};

// `async-collective-creator`: a collective becomes its start and its done, or
// an `async-start` and an `async-done` if it has no such opcodes. All get its
// hints.
std::unique_ptr<Pass> MakeAsyncCollectiveCreator(
    AsyncCollectiveOptions options = {});

// The way back, on which hints merge by policy.
// `convert-async-collectives-to-sync` takes the pairs that have no work between
// them, and `async-collective-replacer` the others too.
std::unique_ptr<Pass> MakeAsyncToSyncConverter();
std::unique_ptr<Pass> MakeAsyncCollectiveReplacer();

struct LatencyHidingOptions {
  // Each holds its result's memory from its start on.
  int64_t max_in_flight = 2;
  // Sending a byte takes as long as reading so many from memory.
  int64_t send_cost = 16;
};

// `latency-hiding-scheduler`: starts asynchronous collectives early, and puts
// other work before their dones until they are likely to have finished. Starts
// and side effects keep their order. It marks the module as scheduled.
std::unique_ptr<Pass> MakeLatencyHidingScheduler(
    LatencyHidingOptions options = {});

void RegisterCollectivePasses(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_COLLECTIVES_COLLECTIVES_H_
