#include "passes/schedule/scheduler.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <queue>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "passes/core/rewriter.h"
#include "passes/schedule/dependencies.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using Order = std::vector<Instruction*>;

// Orders that could run, found by two heuristics.
class Heuristics {
 public:
  Heuristics(const Order& order, const CallGraph& call_graph)
      : order_(order), graph_(order, call_graph) {}

  // Each value as late as possible before the first user that needs it.
  Order DepthFirst() const {
    Order result;
    std::vector<size_t> next_child(order_.size());
    std::vector<bool> seen(order_.size());
    for (size_t sink = 0; sink < order_.size(); ++sink) {
      if (!graph_.After(sink).empty()) continue;
      for (std::vector<size_t> stack = {sink}; !stack.empty();) {
        const size_t top = stack.back();
        if (next_child[top] == graph_.Before(top).size()) {
          result.push_back(order_[top]);
          stack.pop_back();
        } else if (const size_t child = graph_.Before(top)[next_child[top]++];
                   !seen[child]) {
          seen[child] = true;
          stack.push_back(child);
        }
      }
    }
    return result;
  }

  // Always the instruction that frees most, less what it takes.
  Order Greedy() const {
    const size_t size = order_.size();
    std::vector<size_t> waiting(size), users_left(size);
    std::vector<bool> done(size);
    std::vector<double> gains(size);
    // An instruction is queued again when its gain grows.
    std::priority_queue<std::pair<double, int64_t>> ready;
    const auto offer = [&](size_t i) {
      if (waiting[i] == 0) ready.emplace(gains[i], -static_cast<int64_t>(i));
    };
    const auto credit_last_user = [&](size_t value) {
      const auto users = graph_.After(value);
      const size_t user =
          *absl::c_find_if(users, [&](size_t i) { return !done[i]; });
      gains[user] += BytesTakenBy(value);
      offer(user);
    };
    for (size_t i = 0; i < size; ++i) {
      waiting[i] = graph_.Before(i).size();
      users_left[i] = graph_.After(i).size();
      gains[i] = -BytesTakenBy(i);
    }
    for (size_t i = 0; i < size; ++i) {
      if (users_left[i] == 1) credit_last_user(i);
      offer(i);
    }
    Order result;
    while (!ready.empty()) {
      const size_t i = -ready.top().second;
      ready.pop();
      if (done[i]) continue;
      for (size_t value : graph_.Before(i)) --users_left[value];
      done[i] = true;
      result.push_back(order_[i]);
      for (size_t value : graph_.Before(i)) {
        if (users_left[value] != 1) continue;
        credit_last_user(value);
        users_left[value] = 0;
      }
      for (size_t user : graph_.After(i)) {
        --waiting[user];
        offer(user);
      }
    }
    return result;
  }

 private:
  double BytesTakenBy(size_t i) const {
    const Instruction* instruction = order_[i];
    const bool is_free = PassesBuffersOn(instruction) ||
                         instruction->is(Opcode::kParameter) ||
                         instruction->is(Opcode::kConstant);
    return is_free ? 0 : static_cast<double>(instruction->shape().ByteSize());
  }

  const Order& order_;
  const Dependencies graph_;
};

Order BestOrder(const Computation* computation, const CallGraph& call_graph) {
  Order best = OrderOf(computation);
  // A reducer, say, has nothing to choose.
  if (best.size() <= computation->parameters().size() + 1) return best;
  int64_t least = Liveness(computation, best).PeakBytes();
  // Both heuristics break ties by the order that they start from, so a better
  // start may give a better order still.
  for (bool improved = true; improved;) {
    improved = false;
    const Heuristics heuristics(best, call_graph);
    for (Order& candidate :
         std::array{heuristics.DepthFirst(), heuristics.Greedy()}) {
      const int64_t peak = Liveness(computation, candidate).PeakBytes();
      if (peak >= least) continue;
      least = peak;
      best = std::move(candidate);
      improved = true;
    }
  }
  return best;
}

class MemoryScheduler : public Pass {
 public:
  std::string_view name() const override { return "hlo-memory-scheduler"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    // Its values were found to fit their memory spaces in this order.
    if (rewriter.module().buffer_stage() == BufferStage::kAssigned)
      return absl::OkStatus();
    for (Computation* computation : rewriter.module().computations()) {
      if (rewriter.ShouldStop()) break;
      if (!rewriter.call_graph().IsSealed(computation))
        rewriter.Schedule(computation,
                          BestOrder(computation, rewriter.call_graph()));
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeMemoryScheduler() {
  return std::make_unique<MemoryScheduler>();
}

void RegisterScheduler(PassRegistry& registry) {
  registry.Add("hlo-memory-scheduler",
               "Orders instructions so that little memory is live.",
               MakeMemoryScheduler);
}

}  // namespace hlopipe
