#include "compiler/tf2xla/trend.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

namespace hlopipe::internal {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();
constexpr double kMaxSize = std::numeric_limits<int32_t>::max();
// So many limits are tried for a number whose growth follows no rule.
constexpr int kMaxRaises = 12;
// In a loop of bounded length, probing begins after so many of them.
constexpr int kRaisesBeforeProbing = 4;
// Each probe has so much more room than the last, up to a limit.
constexpr double kProbeFactor = 16;
constexpr double kMaxProbe = 1 << 20;

// Unlike for floats, nothing times infinity is nothing.
double Times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

// A size stays within what is possible, and a counter that leaves it wraps.
Range Within(const Trend::Start& start, Range range) {
  if (start.is_size) return Intersection(range, start.possible);
  const bool fits =
      range.low >= start.possible.low && range.high <= start.possible.high;
  return fits ? range : Range();
}

}  // namespace

Range Trend::Reach(const Start& start, double iterations) const {
  Range reach = start.initial;
  if (step_) reach.low += Times(iterations, std::min(step_->low, 0.0));
  if (growth_) reach.high = growth_->Within(iterations).Of(reach.high);
  return reach;
}

Trend::Limits Trend::Predict(const Start& start, Range trips) const {
  Range plain = Hull(start.initial, seen_.value_or(start.initial));
  // What is exact becomes a constant, of which no step can be seen.
  if (!start.is_size && plain.is_exact() && !step_) ++plain.high;
  const auto within = [&](double iterations) {
    const Range reach = Reach(start, iterations);
    const bool is_known =
        growth_ && !is_probing_ && (!start.is_size || reach.high <= kMaxSize);
    Range range = {step_ ? reach.low : plain.low,
                   is_known ? reach.high : plain.high};
    if (!start.is_size && range.is_exact()) ++range.high;
    return Within(start, range);
  };
  const double most = std::max(trips.high, 2.0);
  const Range overall = within(most);
  return {overall, Intersection(within(most - 1), overall)};
}

bool Trend::Observe(const Start& start, const Limits& assumed,
                    const Outcome& outcome, Range trips) {
  const Range both = Hull(start.initial, outcome.next);
  const bool stays_below = both.high <= assumed.in_body.high;
  step_ = outcome.step;
  if (step_) {
    growth_ = Growth{.offset = step_->high};
  } else if (!stays_below) {
    growth_ = outcome.growth;
  }

  const Range overall = Within(start, Reach(start, trips.high));
  const Range in_body =
      Within(start, Reach(start, std::max(trips.high - 1, 0.0)));
  const bool low_holds = both.low >= assumed.in_body.low ||
                         (step_ && overall.low >= assumed.overall.low &&
                          in_body.low >= assumed.in_body.low);
  const bool high_holds =
      stays_below || (growth_ && overall.high <= assumed.overall.high &&
                      in_body.high <= assumed.in_body.high);
  // A size may turn out to stop growing, as that of a sliding window does.
  const bool needs_less = stays_below ? both.high < assumed.in_body.high
                                      : overall.high < assumed.overall.high;
  const bool has_room_to_spare =
      is_probing_ || (start.is_size && !step_ && !was_tightened_ && needs_less);
  if (low_holds && high_holds && !has_room_to_spare) return true;

  seen_ = Hull(seen_.value_or(both), both);
  if (!low_holds && (start.is_size || has_fallen_))
    seen_->low = start.is_size ? 0 : -kNoLimit;
  has_fallen_ |= !low_holds;
  if (!high_holds) {
    Raise(start, assumed.in_body.high, trips);
  } else if (has_room_to_spare) {
    is_probing_ = false;
    was_tightened_ = true;
    if (!step_ && stays_below) growth_.reset();
    seen_->high = both.high;
  }
  return false;
}

void Trend::Raise(const Start& start, double assumed, Range trips) {
  ++raises_;
  is_probing_ = false;
  const double reach = Reach(start, trips.high).high;
  const bool keeps_growing =
      growth_ ? reach > kMaxSize
              : raises_ > (std::isinf(trips.high) ? 1 : kRaisesBeforeProbing);
  // What multiplies is approached by probes, since the body may fail at sizes
  // that it never gets to.
  const bool leaps = start.is_size && growth_ && growth_->factor > 1 &&
                     assumed < kMaxProbe && reach > kProbeFactor * assumed;
  const bool is_lost =
      raises_ >= kMaxRaises || (keeps_growing && assumed >= kMaxProbe);
  if (!is_lost && !keeps_growing && !leaps) return;
  if (start.is_size && start.possible.high < kNoLimit) {
    seen_->high = start.possible.high;
    growth_.reset();
  } else if (!start.is_size && (is_lost || growth_ || std::isinf(trips.high))) {
    seen_->high = kNoLimit;
    growth_.reset();
  } else if (is_lost) {
    is_unbounded_ = true;
  } else {
    // The body may cut it off, or the condition compare it with a limit. Either
    // shows only once it can get so far.
    is_probing_ = true;
    seen_->high = std::max(seen_->high, kProbeFactor * assumed);
  }
}

void Trend::Probe(const Start& start) {
  is_probing_ = true;
  const Range room = {start.initial.low, start.initial.high + kProbeFactor};
  seen_ = Hull(seen_.value_or(room), room);
}

Range Trend::Total(Range step, Range trips) {
  return {Times(step.low < 0 ? trips.high : trips.low, step.low),
          Times(step.high > 0 ? trips.high : trips.low, step.high)};
}

Range Trend::Final(const Start& start, const Limits& limits,
                   const Outcome& outcome, Range trips) {
  const Range taken =
      trips.low >= 1 ? outcome.next : Hull(start.initial, outcome.next);
  const Range range = Intersection(taken, limits.overall);
  if (!outcome.step) return range;
  const Range total = Total(*outcome.step, trips);
  return Intersection(range, Within(start, {start.initial.low + total.low,
                                            start.initial.high + total.high}));
}

void Trend::Restart() {
  raises_ = 0;
  has_fallen_ = false;
}

}  // namespace hlopipe::internal
