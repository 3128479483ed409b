// The search starts from what each array would have, and then changes one
// factor at a time.

#include "passes/spmd/partition/plan.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

namespace hlopipe::spmd::partition {
namespace {

using Kind = Factoring::Kind;
using Place = Factoring::Place;
// The axes of each factor. All are independent of each other.
using Assignment = std::vector<Axes>;

// A custom call may have hundreds of operands, which mostly agree.
constexpr size_t kMaxStarts = 8;
constexpr int kMaxRounds = 4;

Kind KindOf(FactorKind kind) {
  switch (kind) {
    case FactorKind::kPassThrough:
      return Kind::kApart;
    case FactorKind::kReduction:
      return Kind::kTerms;
    case FactorKind::kPermutation:
      return Kind::kShifted;
    case FactorKind::kNeedsReplication:
      break;
  }
  return Kind::kNoRule;
}

class Planner {
 public:
  Planner(const Factoring& factoring, Splits& splits, Resharder& resharder)
      : factoring_(factoring),
        factors_(factoring.factors),
        arrays_(factoring.arrays),
        splits_(splits),
        resharder_(resharder),
        is_in_use_(factors_.size()) {
    ChooseOrder();
    const Split* result = arrays_.size() > factoring.operand_count
                              ? arrays_[factoring.operand_count].splits[0]
                              : nullptr;
    if (factoring.is_linear && result != nullptr && result->order == order_)
      unreduced_ = result->unreduced;
    reserved_ = Joined(factoring.manual, unreduced_);
    for (const Factoring::Array& array : arrays_) {
      for (const DimensionMap::FactorList& list : array.dims) {
        for (const uint32_t factor : list) is_in_use_[factor] = true;
      }
    }
  }

  Plan Choose() {
    const bool is_irregular =
        absl::c_any_of(arrays_, [](const Factoring::Array& array) {
          return array.shape.is_dynamic() || array.shape.is_empty_array();
        });
    best_ = Assignment(factors_.size());
    if (!is_irregular) Search();
    return Finish();
  }

 private:
  struct Score {
    auto operator<=>(const Score&) const = default;

    double excess_work;
    double cost;
    double work;
  };

  bool IsResult(size_t array) const {
    return array >= factoring_.operand_count;
  }
  bool MayCut(size_t factor) const {
    return is_in_use_[factor] && (factors_[factor].kind == Kind::kApart ||
                                  factors_[factor].kind == Kind::kTerms);
  }

  // Axes of different orders do not mix, so the largest array decides.
  void ChooseOrder() {
    order_ = factoring_.manual_order;
    if (!factoring_.manual.empty()) return;
    int64_t largest = -1;
    for (const Factoring::Array& array : arrays_) {
      if (IsCut(*array.splits[0]) && array.shape.element_count() >= largest) {
        largest = array.shape.element_count();
        order_ = array.splits[0]->order;
      }
    }
  }

  // --- Assignments.

  // The axes of `split`, dealt out to the factors of an array. A minor factor
  // gets some only if the major ones are cut into single elements.
  Assignment Project(const Factoring::Array& array, const Split& split) const {
    Assignment dealt(factors_.size());
    for (size_t d = 0; d < array.dims.size(); ++d) {
      Axes rest = split.dims[d];
      if (array.dims[d].size() == 1) {
        dealt[array.dims[d][0]] = std::move(rest);
        continue;
      }
      for (const uint32_t factor : array.dims[d]) {
        const int64_t size = std::gcd(factors_[factor].size, SizeOf(rest));
        auto parts = CutAt(rest, size);
        if (!parts) break;
        dealt[factor] = std::move(parts->first);
        rest = std::move(parts->second);
        if (size != factors_[factor].size) break;
      }
    }
    return dealt;
  }

  // Lengthens the axes of each factor towards those that `wish` has for it.
  void Grant(const Assignment& wish, Assignment& axes) const {
    for (size_t f = 0; f < axes.size(); ++f) {
      if (wish[f].empty() || !MayCut(f) ||
          CommonPrefix(wish[f], axes[f]) != axes[f])
        continue;
      Axes used = reserved_;
      for (size_t other = 0; other < axes.size(); ++other) {
        if (other != f)
          used.insert(used.end(), axes[other].begin(), axes[other].end());
      }
      const Axes free = FreePrefix(wish[f], used);
      if (SizeOf(free) > SizeOf(axes[f])) axes[f] = free;
    }
  }

  // Drops the axes that a dimension of several factors cannot have.
  void MakeLegal(Assignment& axes) const {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Factoring::Array& array : arrays_) {
        for (const DimensionMap::FactorList& list : array.dims) {
          bool may_go_on = true;
          for (size_t i = 0; list.size() > 1 && i < list.size(); ++i) {
            Axes& own = axes[list[i]];
            const int64_t size = factors_[list[i]].size;
            const int64_t legal = may_go_on ? std::gcd(size, SizeOf(own)) : 1;
            if (legal != SizeOf(own)) {
              const auto parts = CutAt(own, legal);
              own = parts ? parts->first : Axes();
              changed = true;
            }
            may_go_on &= SizeOf(own) == size;
          }
        }
      }
    }
  }

  Axes TermsOf(const Assignment& axes) const {
    Axes terms;
    for (size_t f = 0; f < axes.size(); ++f) {
      if (factors_[f].kind == Kind::kTerms) terms = Joined(terms, axes[f]);
    }
    return terms;
  }

  const Split* SplitOf(size_t array, const Assignment& axes) const {
    Split split = {
        .manual = factoring_.manual, .unreduced = unreduced_, .order = order_};
    for (const DimensionMap::FactorList& list : arrays_[array].dims) {
      Axes& dim = split.dims.emplace_back();
      for (const uint32_t factor : list) {
        for (const Axis axis : axes[factor]) Append(dim, axis);
      }
    }
    if (IsResult(array))
      split.unreduced = AsSet(Joined(unreduced_, TermsOf(axes)));
    return splits_.Intern(split);
  }

  // --- Costs.

  double WorkOf(const Assignment& axes) const {
    double work = 1;
    for (size_t f = 0; f < axes.size(); ++f)
      work *= static_cast<double>(CeilDiv(factors_[f].size, SizeOf(axes[f])));
    return work;
  }

  double OperandTraffic(size_t array, const Split* wanted) const {
    double least = std::numeric_limits<double>::infinity();
    for (const Split* from : arrays_[array].splits)
      least =
          std::min(least, resharder_.Cost(arrays_[array].shape, from, wanted));
    return least;
  }

  double ResultTraffic(size_t array, const Split* made) const {
    const Shape shape = arrays_[array].shape;
    double gathered = 0;
    if (factoring_.gathers_terms && !made->unreduced.empty()) {
      gathered = PieceBytes(shape, *made) *
                 static_cast<double>(SizeOf(made->unreduced));
      Split combined = *made;
      combined.unreduced.clear();
      made = splits_.Intern(combined);
    }
    return gathered + resharder_.Cost(shape, made, arrays_[array].splits[0]);
  }

  // An eighth of heavy work is worth twice the traffic.
  double CostOf(double traffic, double work) const {
    return factoring_.is_heavy ? traffic * traffic * traffic * work : traffic;
  }

  // Nothing unless it beats the best so far. Routes take time to find.
  std::optional<Score> BetterScoreOf(const Assignment& axes) const {
    const double work = WorkOf(axes);
    Score score = {std::max(work - allowed_work_, 0.0), 0, work};
    const auto may_win = [&] { return !best_score_ || score < *best_score_; };
    double traffic = 0, smallest = std::numeric_limits<double>::infinity();
    for (size_t i = 0; i < arrays_.size() && may_win(); ++i) {
      const Split* split = SplitOf(i, axes);
      traffic +=
          IsResult(i) ? ResultTraffic(i, split) : OperandTraffic(i, split);
      score.cost = CostOf(traffic, work);
      if (IsCut(*split))
        smallest = std::min(smallest, PieceBytes(arrays_[i].shape, *split));
    }
    // A guess: a halo is half a piece.
    for (size_t f = 0; f < axes.size(); ++f) {
      if (factors_[f].has_halo && !axes[f].empty()) traffic += smallest / 2;
    }
    score.cost = CostOf(traffic, work);
    return may_win() ? std::optional(score) : std::nullopt;
  }

  // --- Searching.

  bool Try(Assignment axes) {
    MakeLegal(axes);
    if (best_score_ && axes == best_) return false;
    const std::optional<Score> score = BetterScoreOf(axes);
    if (!score) return false;
    best_score_ = score;
    best_ = std::move(axes);
    return true;
  }

  // What all arrays wish for, as far as `first` leaves room.
  Assignment StartingWith(const Assignment& first) const {
    Assignment axes(factors_.size());
    Grant(first, axes);
    for (const Assignment& wish : wishes_) Grant(wish, axes);
    return axes;
  }

  // The results wish first.
  void CollectWishes() {
    for (size_t n = 0; n < arrays_.size(); ++n) {
      const Factoring::Array& array =
          arrays_[(n + factoring_.operand_count) % arrays_.size()];
      for (const Split* split : array.splits) {
        if (split->order != order_ || !IsCut(*split)) continue;
        Assignment wish = Project(array, *split);
        if (wishes_.size() < kMaxStarts &&
            !absl::c_linear_search(wishes_, wish))
          wishes_.push_back(std::move(wish));
        for (const Axes& axes : split->dims) {
          for (const Axis axis : axes) {
            if (!absl::c_linear_search(axes_on_offer_, axis))
              axes_on_offer_.push_back(axis);
          }
        }
      }
    }
  }

  void LimitWork() {
    const auto wish_of = [&](size_t array) {
      const Split* split = arrays_[array].splits[0];
      return split->order == order_ ? Project(arrays_[array], *split)
                                    : Assignment(factors_.size());
    };
    const Assignment result = wish_of(factoring_.operand_count),
                     rhs = wish_of(1);
    Assignment both = wish_of(0);
    for (size_t f = 0; f < both.size(); ++f) {
      // As many pieces on other axes are only a permute away.
      if (SizeOf(rhs[f]) != SizeOf(both[f]))
        both[f] = CommonPrefix(both[f], rhs[f]);
    }
    for (const bool result_first : {true, false}) {
      Assignment axes(factors_.size());
      Grant(result_first ? result : both, axes);
      Grant(result_first ? both : result, axes);
      MakeLegal(axes);
      allowed_work_ = std::min(allowed_work_, WorkOf(axes));
      wishes_.push_back(std::move(axes));
    }
  }

  // Devices that have the same pieces of all arrays can share the work too.
  // Returns whether there are such.
  bool OfferIdleAxes() {
    Axes idle = OtherAxes(splits_.device_count(), reserved_);
    for (const Axis axis : axes_on_offer_) idle = Without(idle, {axis});
    axes_on_offer_.insert(axes_on_offer_.end(), idle.begin(), idle.end());
    return !idle.empty();
  }

  void Search() {
    CollectWishes();
    if (wishes_.empty()) return;
    if (factoring_.is_heavy) LimitWork();
    for (const Assignment& wish : wishes_) {
      Try(StartingWith(wish));
      if (IsGoodEnough()) return;
    }
    Try(Assignment(factors_.size()));
    Settle();
    if (factoring_.is_heavy && OfferIdleAxes()) Settle();
  }

  void Settle() {
    for (int round = 0; round < kMaxRounds && Improve(); ++round) {
    }
  }

  bool IsGoodEnough() const {
    return best_score_->excess_work == 0 && best_score_->cost == 0;
  }

  // `factor` gets `axes`, which the others lose.
  bool TryWith(size_t factor, const Axes& axes) {
    if (axes == best_[factor] || !AreIndependent(axes, reserved_)) return false;
    Assignment changed = best_;
    for (Axes& other : changed) other = Without(other, axes);
    changed[factor] = axes;
    return Try(std::move(changed));
  }

  bool Improve() {
    bool improved = false;
    for (size_t f = 0; f < factors_.size() && !IsGoodEnough(); ++f) {
      if (!MayCut(f)) continue;
      improved |= TryWith(f, {});
      for (const Assignment& wish : wishes_) {
        if (!wish[f].empty()) improved |= TryWith(f, wish[f]);
      }
      // An axis that cannot stay where it is may cut another factor.
      for (const Axis axis : axes_on_offer_) {
        if (AreIndependent(best_[f], {axis}) &&
            factors_[f].size % (SizeOf(best_[f]) * axis.size) == 0)
          improved |= TryWith(f, Joined(best_[f], {axis}));
      }
    }
    return improved;
  }

  // --- The plan.

  // Whether it is cut where the rule cannot follow, and so must grow.
  bool IsGathered(size_t index, const Split* wanted) const {
    const Factoring::Array& array = arrays_[index];
    const Split* given = array.splits[0];
    if (!array.shape.is_array() ||
        PieceBytes(array.shape, *wanted) <= PieceBytes(array.shape, *given))
      return false;
    const Assignment wish = Project(array, *given);
    for (size_t d = 0; d < array.dims.size(); ++d) {
      int64_t followed = 1;
      for (const uint32_t factor : array.dims[d]) {
        if (MayCut(factor) || factors_[factor].kind == Kind::kWhole)
          followed *= SizeOf(wish[factor]);
      }
      if (followed < SizeOf(given->dims[d]) && array.shape.dim(d) > 1)
        return true;
    }
    return false;
  }

  Plan Finish() const {
    Plan plan = {.operand_count = factoring_.operand_count,
                 .terms = {TermsOf(best_), order_}};
    for (size_t i = 0; i < arrays_.size(); ++i) {
      plan.splits.push_back(SplitOf(i, best_));
      plan.cuts_anything |= IsCut(*plan.splits[i]);
      if (IsResult(i)) continue;
      if (!plan.gathered && IsGathered(i, plan.splits[i]))
        plan.gathered = arrays_[i].operand;
      for (size_t d = 0; d < arrays_[i].dims.size(); ++d) {
        const auto gives_terms = [&](uint32_t factor) {
          return factors_[factor].kind == Kind::kTerms &&
                 !best_[factor].empty();
        };
        if (absl::c_any_of(arrays_[i].dims[d], gives_terms))
          plan.summed.push_back({i, static_cast<int64_t>(d)});
      }
    }
    if (factoring_.owner >= 0 && !plan.cuts_anything) {
      for (const Split*& split : plan.splits)
        split =
            splits_.Intern({.dims = split->dims, .owner = factoring_.owner});
    }
    return plan;
  }

  const Factoring& factoring_;
  const std::vector<Factoring::Factor>& factors_;
  const std::vector<Factoring::Array>& arrays_;
  Splits& splits_;
  Resharder& resharder_;
  std::vector<bool> is_in_use_;  // By factor. Tie leaves some behind.
  int32_t order_ = 0;
  Axes unreduced_;  // In all arrays.
  Axes reserved_;   // Those, and the manual ones.
  std::vector<Assignment> wishes_;
  std::vector<Axis> axes_on_offer_;
  double allowed_work_ = std::numeric_limits<double>::infinity();
  Assignment best_;
  std::optional<Score> best_score_;
};

}  // namespace

Factoring::Factoring(const DimensionMap& map)
    : operand_count(map.operands().size()) {
  for (const DimensionMap::Factor& factor : map.factors())
    factors.push_back({factor.size, KindOf(factor.kind)});
  arrays.reserve(operand_count + map.results().size());
  for (const auto some : {map.operands(), map.results()}) {
    for (const DimensionMap::Array& array : some) arrays.push_back({array});
  }
}

void Factoring::Tie(Kind kind, absl::Span<const Place> places) {
  for (const Place place : places)
    arrays[place.array].dims[place.dim] = {
        static_cast<uint32_t>(factors.size())};
  factors.push_back({arrays[places[0].array].shape.dim(places[0].dim), kind});
}

void Factoring::Change(Kind from, Kind to) {
  for (Factor& factor : factors) {
    if (factor.kind == from) factor.kind = to;
  }
}

void Factoring::AllowShifts() {
  for (size_t i = 0; i < operand_count; ++i) {
    for (int64_t d = 0; d < arrays[i].shape.rank(); ++d) {
      if (FactorAt({i, d}).kind != Kind::kShifted) continue;
      if (AxesAt({i, d}).empty()) {
        Tie(Kind::kWhole, {{i, d}});
      } else {
        FactorAt({i, d}).has_halo = true;
      }
    }
  }
  Change(Kind::kShifted, Kind::kApart);
}

Plan ChoosePlan(const Factoring& factoring, Splits& splits,
                Resharder& resharder) {
  return Planner(factoring, splits, resharder).Choose();
}

}  // namespace hlopipe::spmd::partition
