// A list scheduler with a clock. Of the instructions that are ready it takes
// the one that the earliest start needs, and else the first in the old order. A
// done is not ready before its data is likely to have come, unless nothing else
// is. Time is counted in bytes read from memory.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <queue>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/cost/cost.h"
#include "passes/collectives/collectives.h"
#include "passes/collectives/questions.h"
#include "passes/core/rewriter.h"
#include "passes/core/target.h"

namespace hlopipe {
namespace {

// About what accelerators compute while they read one byte.
constexpr double kFlopsPerByte = 100;
constexpr size_t kNoStart = std::numeric_limits<size_t>::max();

template <typename T>
using MinQueue = std::priority_queue<T, std::vector<T>, std::greater<>>;

class ListScheduler {
 public:
  // `costs` are by instruction id, and include callees.
  ListScheduler(const Computation* computation, const std::vector<Cost>& costs,
                const CallGraph& graph, const LatencyHidingOptions& options)
      : costs_(costs), options_(options) {
    absl::flat_hash_map<uint32_t, size_t> positions(computation->size());
    std::optional<size_t> last_in_line;
    for (Instruction* instruction : computation->instructions()) {
      const size_t position = nodes_.size();
      positions[instruction->id()] = position;
      nodes_.push_back({instruction});
      for (const Instruction* operand : instruction->operands())
        AddEdge(positions[operand->id()], position);
      for (const Instruction* earlier : instruction->control_predecessors())
        AddEdge(positions[earlier->id()], position);
      if (IsDone(instruction)) {
        nodes_[positions[instruction->operand(0)->id()]].done = position;
      } else if (KeepsItsTurn(instruction, graph)) {
        if (last_in_line) AddEdge(*last_in_line, position);
        last_in_line = position;
      }
    }
    for (size_t position = nodes_.size(); position-- > 0;) {
      Node& node = nodes_[position];
      if (node.done) node.first_start = position;
      for (const size_t later : node.successors)
        node.first_start =
            std::min(node.first_start, nodes_[later].first_start);
    }
  }

  std::vector<Instruction*> Run() && {
    for (size_t position = 0; position < nodes_.size(); ++position) {
      if (nodes_[position].waiting == 0) Offer(position);
    }
    while (order_.size() < nodes_.size()) Take(Next());
    return std::move(order_);
  }

 private:
  struct Node {
    Instruction* instruction;
    std::vector<size_t> successors;
    size_t waiting = 0;             // For so many predecessors.
    size_t first_start = kNoStart;  // That needs it, or that it is.
    std::optional<size_t> done;     // Of a start.
    // Of a done, once its start is taken: that one's place in the new order,
    // and when the data will have come.
    std::optional<size_t> started;
    double arrival = 0;
  };

  static bool IsDone(const Instruction* instruction) {
    return FinishesAsync(instruction->opcode()) &&
           instruction->operand(0)->has_one_use() &&
           collectives::StartsCollective(instruction->operand(0));
  }

  static bool KeepsItsTurn(const Instruction* instruction,
                           const CallGraph& graph) {
    return !instruction->is(Opcode::kPartitionId) &&
           !instruction->is(Opcode::kReplicaId) &&
           graph.Holds(instruction,
                       CallGraph::kSideEffect | CallGraph::kDeviceDependent);
  }

  void AddEdge(size_t from, size_t to) {
    nodes_[from].successors.push_back(to);
    ++nodes_[to].waiting;
  }

  void Offer(size_t position) {
    const Node& node = nodes_[position];
    if (node.done) {
      next_start_ = position;
    } else if (node.started) {
      under_way_.emplace(*node.started, position);
    } else {
      ready_.emplace(node.first_start, position);
    }
  }

  size_t Next() {
    if (next_start_ && in_flight_ < options_.max_in_flight)
      return *std::exchange(next_start_, std::nullopt);
    while (!under_way_.empty()) {
      const size_t done = under_way_.top().second;
      if (nodes_[done].arrival > now_ && !ready_.empty()) break;
      now_ = std::max(now_, nodes_[done].arrival);
      ready_.emplace(nodes_[done].first_start, done);
      under_way_.pop();
    }
    // The dones of those in flight may have to wait for one more start.
    if (ready_.empty()) return *std::exchange(next_start_, std::nullopt);
    const size_t position = ready_.top().second;
    ready_.pop();
    return position;
  }

  void Take(size_t position) {
    const Node& node = nodes_[position];
    const Cost& cost = costs_[node.instruction->id()];
    const double sending = cost.bytes_sent * options_.send_cost;
    // There is one link, on which transfers follow one another.
    if (sending > 0) link_free_ = std::max(link_free_, now_) + sending;
    if (node.done) {
      nodes_[*node.done].started = order_.size();
      nodes_[*node.done].arrival = link_free_;
      ++in_flight_;
    } else if (node.started) {
      --in_flight_;
    } else {
      now_ += std::max(cost.bytes, cost.flops / kFlopsPerByte);
      if (sending > 0) now_ = std::max(now_, link_free_);
    }
    order_.push_back(node.instruction);
    for (const size_t later : node.successors) {
      if (--nodes_[later].waiting == 0) Offer(later);
    }
  }

  const std::vector<Cost>& costs_;
  const LatencyHidingOptions& options_;
  std::vector<Node> nodes_;  // In the old order.
  std::vector<Instruction*> order_;
  // What waits for no predecessor. Starts keep their turns, so at most one
  // does.
  std::optional<size_t> next_start_;
  MinQueue<std::pair<size_t, size_t>> under_way_;  // Dones, by `started`.
  MinQueue<std::pair<size_t, size_t>> ready_;      // By `first_start`.
  int64_t in_flight_ = 0;
  double now_ = 0;
  double link_free_ = 0;
};

class LatencyHidingScheduler : public Pass {
 public:
  explicit LatencyHidingScheduler(LatencyHidingOptions options)
      : options_(options) {}

  std::string_view name() const override { return "latency-hiding-scheduler"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    const Module& module = rewriter.module();
    const Target* target = rewriter.target();
    const std::vector<Cost> costs = EstimateEachInstruction(
        module, target != nullptr ? &target->custom_calls() : nullptr);
    for (Computation* computation : module.computations()) {
      if (rewriter.ShouldStop()) break;
      if (!rewriter.call_graph().IsSealed(computation))
        rewriter.Schedule(
            computation,
            ListScheduler(computation, costs, rewriter.call_graph(), options_)
                .Run());
    }
    return absl::OkStatus();
  }

 private:
  const LatencyHidingOptions options_;
};

}  // namespace

std::unique_ptr<Pass> MakeLatencyHidingScheduler(LatencyHidingOptions options) {
  return std::make_unique<LatencyHidingScheduler>(options);
}

}  // namespace hlopipe
