#include "passes/spmd/propagation/solver.h"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/propagation/adjacency.h"
#include "passes/spmd/propagation/graph.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/propagation/rule.h"
#include "passes/spmd/propagation/step.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd {
namespace {

enum class Round : uint8_t {
  kUnsharedArrays,  // Links that keep an array, if it has no other user.
  kKeptArrays,
  kPassingFactors,
  kAllFactors,
  kBroadcasts,
};

Flows FlowsOf(const Link& link, Round round, bool shares_operand) {
  using enum Round;
  if (link.allowed != kBothWays || link.is_to_result)
    return {link.allowed, link.allowed};
  if (round == kUnsharedArrays && shares_operand) return {};
  const auto from = [&](Round first, Flow flow, Flow before = kNoFlow) {
    return round >= first ? flow : before;
  };
  switch (link.rule->precedence) {
    case Precedence::kKeepsArray:
      return {kBothWays, kBothWays};
    case Precedence::kSlices:
      return {from(kPassingFactors, kBothWays, kForwards),
              from(kAllFactors, kBothWays, kForwards)};
    case Precedence::kOrdinary:
      return {from(kPassingFactors, kBothWays), from(kAllFactors, kBothWays)};
    case Precedence::kBroadcasts:
      return {from(kBroadcasts, kBothWays, from(kPassingFactors, kBackwards))};
  }
  return {};
}

// A closed constraint is also the sharding of its operand, unless the program
// says otherwise. That of a loop's result would bind the whole loop.
void ApplyConstraints(Graph& graph) {
  absl::flat_hash_map<ValueId, const Value*> agreed;
  for (const auto [operand, constraint] : graph.constraints) {
    const Value& said = graph.values[constraint];
    if (said.statement == nullptr) continue;
    const Value*& first = agreed.try_emplace(operand, &said).first->second;
    if (first != nullptr && first->statement != said.statement) first = nullptr;
  }
  for (const auto [operand, constraint] : graph.constraints) {
    Value& value = graph.values[operand];
    const Value& said = graph.values[constraint];
    if (agreed[operand] != &said || value.statement != nullptr ||
        value.is_control_flow)
      continue;
    const Split& split = said.partial->split;
    bool is_closed = true;
    for (int64_t dim = 0; dim < value.shape.rank(); ++dim)
      is_closed &= said.partial->is_closed(dim);
    for (const Statement::Deferred& dim : said.statement->deferred)
      is_closed &= dim.is_closed;
    if (!is_closed || split.manual != value.partial->split.manual ||
        !split.unreduced.empty() || split.owner >= 0 ||
        !value.partial->barred.empty())
      continue;
    value.partial = said.partial;
    value.statement = said.statement;
    value.source = said.owner;
  }
}

class Solver {
 public:
  Solver(Graph& graph, Partials& partials, Rewriter& rewriter)
      : graph_(graph),
        partials_(partials),
        rewriter_(rewriter),
        links_of_(graph.values.size(),
                  [&](auto add) {
                    for (uint32_t i = 0; i < graph.links.size(); ++i) {
                      for (const ValueId id : graph.ValuesOf(graph.links[i]))
                        add(id, i);
                    }
                  }),
        states_(graph.links.size()) {
    std::vector<uint32_t> uses(graph.values.size());
    const auto operands_of = [&](const Link& link) {
      return graph.ValuesOf(link).first(link.rule->first_result);
    };
    for (const Link& link : graph.links) {
      for (const ValueId id : operands_of(link)) ++uses[id];
    }
    for (uint32_t i = 0; i < graph.links.size(); ++i) {
      states_[i].shares_operand =
          absl::c_any_of(operands_of(graph.links[i]),
                         [&](ValueId id) { return uses[id] > 1; });
      if (graph.links[i].is_to_result) to_results_.push_back(i);
    }
  }

  void Run() {
    using Turn = std::vector<std::pair<ValueId, const Statement::Deferred*>>;
    absl::btree_map<int64_t, Turn> turns = {{0, {}}};
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      const Statement* statement = graph_.values[id].statement;
      if (statement == nullptr) continue;
      for (const Statement::Deferred& dim : statement->deferred)
        turns[dim.priority].emplace_back(id, &dim);
    }
    for (const auto& [priority, turn] : turns) {
      for (const auto [id, dim] : turn) Release(id, *dim);
      using enum Round;
      for (const Round round : {kUnsharedArrays, kKeptArrays, kPassingFactors,
                                kAllFactors, kBroadcasts}) {
        if (rewriter_.ShouldStop()) return;
        Sweep(round);
      }
    }
  }

 private:
  struct LinkState {
    // With these flows, or none, a step would change nothing.
    Flows settled;
    bool shares_operand = false;
    bool is_pending = false;
  };
  // A model repeats itself, so few steps are different.
  using StepKey = std::tuple<const Rule*, Flow, Flow,
                             absl::InlinedVector<const Partial*, 4>>;

  void Release(ValueId id, const Statement::Deferred& dim) {
    Partial partial = *graph_.values[id].partial;
    partial.split.dims[dim.dim] = dim.axes;
    if (!dim.is_closed) partial.closed &= ~(uint64_t{1} << dim.dim);
    graph_.values[id].partial = partials_.Intern(std::move(partial));
    for (const uint32_t link : links_of_[id]) states_[link].settled = {};
  }

  // Links above the one in hand are revisited at once.
  void Sweep(Round round) {
    reached_ = 0;
    for (const uint32_t link : to_results_) Visit(link, round);
    while (reached_ < graph_.links.size()) {
      Visit(reached_++, round);
      while (!pending_.empty()) {
        const uint32_t link = pending_.back();
        pending_.pop_back();
        states_[link].is_pending = false;
        Visit(link, round);
      }
    }
  }

  void Visit(uint32_t index, Round round) {
    const Link& link = graph_.links[index];
    const Flows flows = FlowsOf(link, round, states_[index].shares_operand);
    if (flows == Flows() ||
        std::exchange(states_[index].settled, flows) == flows)
      return;
    const absl::Span<const ValueId> ids = graph_.ValuesOf(link);
    StepKey key = {link.rule, flows.passing, flows.other, {}};
    auto& before = std::get<3>(key);
    bool is_any_cut = false;
    for (const ValueId id : ids) {
      before.push_back(graph_.values[id].partial);
      is_any_cut |= before.back()->is_cut;
    }
    if (!is_any_cut) return;
    const auto [step, is_new] = steps_.try_emplace(key);
    if (is_new) step->second = Step(*link.rule, flows, before, partials_);
    for (const Gain& gain : step->second) {
      Value& value = graph_.values[ids[gain.array]];
      // An instruction may read one value twice.
      if (value.partial != before[gain.array]) {
        Revisit(index);
        continue;
      }
      if (!value.partial->is_cut && value.source == nullptr)
        value.source = graph_.values[ids[gain.source]].owner;
      value.partial = gain.partial;
      for (const uint32_t other : links_of_[ids[gain.array]]) {
        if (other != index) Revisit(other);
      }
    }
  }

  void Revisit(uint32_t link) {
    states_[link].settled = {};
    if (link < reached_ && !std::exchange(states_[link].is_pending, true))
      pending_.push_back(link);
  }

  Graph& graph_;
  Partials& partials_;
  Rewriter& rewriter_;
  const Adjacency links_of_;  // By value.
  std::vector<LinkState> states_;
  std::vector<uint32_t> to_results_;
  uint32_t reached_ = 0;  // The sweep has passed the links before this one.
  std::vector<uint32_t> pending_;
  absl::flat_hash_map<StepKey, std::vector<Gain>> steps_;
};

// A caller can pass and receive only equal pieces, so what propagation chose
// for it must divide its arrays.
void EvenOutSignature(Graph& graph, Partials& partials) {
  for (Value& value : graph.values) {
    if (!value.is_in_signature) continue;
    Partial partial = *value.partial;
    for (int64_t dim = 0; dim < value.shape.rank(); ++dim) {
      Axes& axes = partial.split.dims[dim];
      const bool is_stated =
          value.statement != nullptr && value.source == nullptr &&
          (value.statement->at_first->is_closed(dim) ||
           value.statement->at_first->split.dims[dim] == axes);
      if (is_stated) continue;
      axes =
          PrefixThatDivides(axes, std::max<int64_t>(value.shape.dim(dim), 1));
    }
    value.partial = partials.Intern(std::move(partial));
  }
}

}  // namespace

void Solve(Graph& graph, Partials& partials, Rewriter& rewriter) {
  ApplyConstraints(graph);
  Solver(graph, partials, rewriter).Run();
  EvenOutSignature(graph, partials);
}

}  // namespace hlopipe::spmd
