#include "passes/layout/order_solver.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <queue>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "hlo/ops/dimension_map.h"
#include "passes/layout/moves.h"

namespace hlopipe {
namespace {

std::string InWords(Dims order) {
  return order.empty() ? "row-major"
                       : absl::StrCat("{", absl::StrJoin(order, ","), "}");
}

// The order for `to` in which the dimensions that it shares with `from` lie as
// they do there. Its others stay where the row-major order has them.
DimVector OrderInStep(const DimensionMap::Array& from, Dims from_order,
                      const DimensionMap::Array& to) {
  DimVector shared;
  for (const int64_t source : from_order) {
    for (int64_t dim = 0; dim < std::ssize(to.dims); ++dim) {
      if (to.dims[dim].back() == from.dims[source].back() &&
          !absl::c_linear_search(shared, dim))
        shared.push_back(dim);
    }
  }
  DimVector order = Sequence(to.dims.size());
  absl::c_reverse(order);
  const int64_t* next = shared.data();
  for (int64_t& dim : order) {
    if (absl::c_linear_search(shared, dim)) dim = *next++;
  }
  return order;
}

}  // namespace

OrderSolver::OrderId OrderSolver::Intern(Dims order) {
  if (std::is_sorted(order.rbegin(), order.rend())) return kRowMajor;
  const auto [entry, is_new] = order_ids_.try_emplace(
      DimVector(order.begin(), order.end()), orders_.size());
  if (is_new) orders_.push_back(entry->first);
  return entry->second;
}

void OrderSolver::Fix(Node node, Dims order, const Instruction* cause) {
  fixes_.push_back({node, Intern(order), cause});
}

void OrderSolver::Suggest(Node node, Dims order) { Fix(node, order, nullptr); }

void OrderSolver::Prefer(Node value, Node wanted, double cost) {
  preferences_.push_back({value, wanted, cost});
}

void OrderSolver::Link(const Instruction* instruction, Node operand,
                       Node result, double cost) {
  links_.push_back({operand, result, cost, instruction});
}

absl::Status OrderSolver::Solve() {
  HLOPIPE_RETURN_IF_ERROR(ApplyFixes());
  // A fixed node joins no group: its neighbours need not agree with each other.
  DisjointSets groups = ties_;
  for (const Edge& edge : preferences_) {
    if (chosen_[ties_.Find(edge.from)] == kOpen &&
        chosen_[ties_.Find(edge.to)] == kOpen)
      groups.Join(edge.from, edge.to);
  }
  Vote(groups);
  FollowLinks(groups);
  for (Node node = 0; node < groups.size(); ++node)
    chosen_[node] = std::max(chosen_[groups.Find(node)], kRowMajor);
  return absl::OkStatus();
}

absl::Status OrderSolver::ApplyFixes() {
  chosen_.assign(ties_.size(), kOpen);
  absl::c_stable_partition(fixes_, [](const Fixed& fix) { return fix.cause; });
  for (const auto& [node, order, cause] : fixes_) {
    OrderId& chosen = chosen_[ties_.Find(node)];
    if (chosen == kOpen) chosen = order;
    if (chosen == order || cause == nullptr) continue;
    return AtInstruction(InvalidArgument(cause->name(), " needs the layouts ",
                                         InWords(orders_[chosen]), " and ",
                                         InWords(orders_[order]),
                                         " for arrays that must have the same"),
                         cause);
  }
  return absl::OkStatus();
}

void OrderSolver::Vote(DisjointSets& groups) {
  // The group, the order, the value that is copied otherwise, and the cost.
  std::vector<std::tuple<Node, OrderId, Node, double>> votes;
  for (const Edge& edge : preferences_) {
    const Node from = groups.Find(edge.from), to = groups.Find(edge.to);
    if (chosen_[from] == kOpen && chosen_[to] != kOpen)
      votes.emplace_back(from, chosen_[to], edge.from, edge.cost);
    if (chosen_[from] != kOpen && chosen_[to] == kOpen)
      votes.emplace_back(to, chosen_[from], edge.from, edge.cost);
  }
  absl::c_sort(votes);
  // One copy serves all users.
  votes.erase(std::unique(votes.begin(), votes.end()), votes.end());
  double sum = 0, most = 0;
  for (size_t i = 0; i < votes.size(); ++i) {
    const auto [group, order, value, cost] = votes[i];
    const bool continues = i > 0 && std::get<0>(votes[i - 1]) == group &&
                           std::get<1>(votes[i - 1]) == order;
    sum = continues ? sum + cost : cost;
    if (chosen_[group] != kOpen && sum <= most) continue;
    chosen_[group] = order;
    most = sum;
  }
}

void OrderSolver::FollowLinks(DisjointSets& groups) {
  std::vector<std::pair<Node, size_t>> links_by_group;
  for (size_t i = 0; i < links_.size(); ++i) {
    Edge& link = links_[i];
    link.from = groups.Find(link.from);
    link.to = groups.Find(link.to);
    links_by_group.emplace_back(link.from, i);
    links_by_group.emplace_back(link.to, i);
  }
  absl::c_sort(links_by_group);
  // Links with one end decided, by cost and then the earliest first.
  std::priority_queue<std::pair<double, int64_t>> frontier;
  const auto offer = [&](size_t i) {
    if ((chosen_[links_[i].from] == kOpen) != (chosen_[links_[i].to] == kOpen))
      frontier.emplace(links_[i].cost, -static_cast<int64_t>(i));
  };
  const auto decide = [&](Node group, OrderId order) {
    chosen_[group] = order;
    for (auto it = absl::c_lower_bound(links_by_group,
                                       std::pair<Node, size_t>(group, 0));
         it != links_by_group.end() && it->first == group; ++it)
      offer(it->second);
  };
  const auto spread = [&] {
    while (!frontier.empty()) {
      const Edge& link = links_[-frontier.top().second];
      frontier.pop();
      const bool forward = chosen_[link.to] == kOpen;
      if (!forward && chosen_[link.from] != kOpen) continue;
      const OrderId order =
          Across(link, forward, chosen_[forward ? link.from : link.to]);
      if (order != kOpen) decide(forward ? link.to : link.from, order);
    }
  };
  for (size_t i = 0; i < links_.size(); ++i) offer(i);
  spread();
  for (const auto& [group, link] : links_by_group) {
    if (chosen_[group] != kOpen) continue;
    decide(group, kRowMajor);
    spread();
  }
}

OrderSolver::OrderId OrderSolver::Across(const Edge& link, bool forward,
                                         OrderId order) {
  const Instruction* instruction = link.instruction;
  if (MayBecomeBitcast(instruction)) {
    if (order == kRowMajor && !instruction->is(Opcode::kTranspose))
      return kRowMajor;
    const Shape known =
        (forward ? instruction->operand(0) : instruction)->shape();
    const std::optional<DimVector> other = OrderThatMovesNoBytes(
        instruction, forward ? Side::kResult : Side::kOperand,
        order == kRowMajor ? known.WithDefaultLayout().minor_to_major()
                           : Dims(orders_[order]));
    return other ? Intern(*other) : kOpen;
  }
  if (order == kRowMajor) return kOpen;
  const DimensionMap map = DimensionMap::Of(instruction);
  const DimensionMap::Array &operand = map.operands()[0],
                            &result = map.results()[0];
  return Intern(forward ? OrderInStep(operand, orders_[order], result)
                        : OrderInStep(result, orders_[order], operand));
}

}  // namespace hlopipe
