// The passes that need to know how often a loop runs.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "hlo/ops/control_flow.h"
#include "passes/control_flow/control_flow.h"
#include "passes/control_flow/loop_config.h"
#include "passes/control_flow/trip_count.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

constexpr int64_t kMaxSimulatedTrips = 4096;
// Nested loops multiply, so no loop is unrolled into a larger module.
constexpr int64_t kMaxUnrolledSize = int64_t{1} << 20;

// while(x) => while(x), with known_trip_count in its backend config
constexpr RuleDefinition kAnnotateTripCount = {
    .name = "annotate-trip-count",
    .roots = {Opcode::kWhile},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::string_view config = root->Get(field::kBackendConfig);
      if (!MayAddTripCount(config)) return false;
      const std::optional<int64_t> trips =
          TripCount(root, rewriter.call_graph(), kMaxSimulatedTrips);
      if (!trips) return false;
      return rewriter.ReplaceProperties(
          PropertiesBuilder(rewriter.context(), root->properties())
              .Set(field::kBackendConfig, WithTripCount(config, *trips))
              .Build());
    }};

// How many instructions a copy of `body` adds: each fusion or async operation
// in it takes a copy of its own body along.
int64_t SizeOfCopy(const Computation* body) {
  int64_t size = 0;
  for (std::vector<const Computation*> stack = {body}; !stack.empty();) {
    const Computation* computation = stack.back();
    stack.pop_back();
    size += computation->size();
    if (size > kMaxUnrolledSize) break;
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->is(Opcode::kFusion) ||
          instruction->is(Opcode::kAsyncStart))
        stack.push_back(instruction->callee());
    }
  }
  return size;
}

bool MayRepeat(const Computation* body, int64_t times,
               const Rewriter& rewriter) {
  const int64_t room =
      kMaxUnrolledSize -
      static_cast<int64_t>(rewriter.module().instruction_count());
  // A channel belongs to one instruction.
  return !rewriter.call_graph().Holds(body, CallGraph::kChannel) &&
         times <= room / SizeOfCopy(body);
}

// while(x) => body(...body(x))
constexpr RuleDefinition kUnroll = {
    .name = "unroll",
    .roots = {Opcode::kWhile},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter, int64_t max_trips) {
      const Computation* body = WhileView(root).body();
      const std::optional<int64_t> trips = TripCount(
          root, rewriter.call_graph(), std::min(max_trips, kMaxSimulatedTrips));
      // One copy of a body that nothing else calls only takes its place.
      const bool grows = trips > 1 || (trips == 1 && body->num_callers() > 1);
      if (!trips || *trips > max_trips ||
          (grows && !MayRepeat(body, *trips, rewriter)) ||
          !rewriter.MayInline(root))
        return false;
      const bool is_sharded = !root->operand(0)->sharding().empty() ||
                              !body->root()->sharding().empty();
      Instruction* state = root->operand(0);
      for (int64_t i = 0; i < *trips; ++i) {
        // Without the tuples between iterations, an inner loop sees its bounds.
        const auto read_directly =
            [&](Instruction* original,
                Instructions operands) -> std::optional<Instruction*> {
          const bool reads_state =
              original->is(Opcode::kGetTupleElement) &&
              original->operand(0)->is(Opcode::kParameter) &&
              operands[0]->is(Opcode::kTuple);
          if (!reads_state || is_sharded ||
              original->annotations() != Annotations{original->metadata()} ||
              original->has_control_edges())
            return std::nullopt;
          return operands[0]->operand(original->Get(field::kTupleIndex));
        };
        state = rewriter.CopyBody(body, {state}, /*scope=*/root, read_directly);
      }
      return rewriter.ReplaceUnguarded(state);
    }};

}  // namespace

std::unique_ptr<Pass> MakeTripCountAnnotator() {
  return MakeRulePass("while-loop-trip-count-annotator",
                      MakeRules<kAnnotateTripCount>());
}

std::unique_ptr<Pass> MakeLoopUnroller(int64_t max_trips) {
  return MakeRulePass("while-loop-unroller", {MakeRule<kUnroll>(max_trips)});
}

}  // namespace hlopipe
