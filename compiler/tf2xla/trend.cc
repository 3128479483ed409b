#include "compiler/tf2xla/trend.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

namespace hlopipe::internal {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();
constexpr double kMaxSize = std::numeric_limits<int32_t>::max();
// So many limits are tried for a number whose growth follows no rule.
constexpr size_t kMaxSamples = 10;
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
  if (!growth_) return reach;
  reach.high = std::max(reach.high, growth_->from);
  if (growth_->factor == 1) {
    reach.high += Times(iterations, std::max(growth_->offset, 0.0));
    return reach;
  }
  // Any other factor leaves the range of a size behind in that many steps.
  constexpr double kMaxDoublings = 64;
  for (int i = 0; i < std::min(iterations, kMaxDoublings); ++i)
    reach.high = std::max(reach.high, growth_->Of(reach.high));
  return reach;
}

Trend::Limits Trend::Predict(const Start& start, Range trips) const {
  Range plain = Hull(start.initial, seen_.value_or(start.initial));
  // What is exact becomes a constant, of which no step can be seen.
  if (!start.is_size && plain.is_exact() && !step_) ++plain.high;
  const auto within = [&](double iterations) {
    const Range reach = Reach(start, iterations);
    const bool is_known = growth_ && (!start.is_size || reach.high <= kMaxSize);
    Range range = {step_ ? reach.low : plain.low,
                   is_known ? reach.high : plain.high};
    if (!start.is_size && range.is_exact()) ++range.high;
    return Within(start, range);
  };
  const double most = std::max(trips.high, 2.0);
  return {within(most), within(most - 1)};
}

bool Trend::Observe(const Start& start, const Limits& assumed,
                    const Outcome& outcome, Range trips) {
  const Sample sample = {assumed.in_body.high, outcome.next.high};
  const bool had_step = step_.has_value();
  step_ = outcome.step;
  if (step_) {
    growth_ = Growth{.offset = step_->high};
  } else if (had_step ||
             (growth_ && sample.after > growth_->Of(sample.before))) {
    growth_.reset();
  }

  const Range both = Hull(start.initial, outcome.next);
  const Range overall = Within(start, Reach(start, trips.high));
  const Range in_body =
      Within(start, Reach(start, std::max(trips.high - 1, 0.0)));
  const bool low_holds = both.low >= assumed.in_body.low ||
                         (step_ && overall.low >= assumed.overall.low &&
                          in_body.low >= assumed.in_body.low);
  const bool high_holds = both.high <= assumed.in_body.high ||
                          (growth_ && overall.high <= assumed.overall.high &&
                           in_body.high <= assumed.in_body.high);
  // A size may turn out to stop growing, as that of a sliding window does.
  const bool has_room_to_spare =
      is_probing_ || (start.is_size && !step_ && !was_tightened_ &&
                      both.high < assumed.in_body.high);
  if (low_holds && high_holds && !has_room_to_spare) return true;

  seen_ = Hull(seen_.value_or(both), both);
  if (!low_holds && (start.is_size || has_fallen_))
    seen_->low = start.is_size ? 0 : -kNoLimit;
  has_fallen_ |= !low_holds;
  if (!high_holds) {
    Raise(start, sample, trips);
  } else if (has_room_to_spare) {
    is_probing_ = false;
    was_tightened_ = true;
    if (!step_ && both.high <= assumed.in_body.high) growth_.reset();
    seen_->high = both.high;
  }
  return false;
}

// Where the growth cannot be proved, as when a branch appends, three samples on
// one line suggest it. Observe checks that line at its far end too.
void Trend::FitGrowth() {
  if (samples_.size() < 3) return;
  const Sample last = samples_.back();
  const Sample previous = samples_[samples_.size() - 2];
  if (last.before <= previous.before) return;
  Growth line = {(last.after - previous.after) /
                 (last.before - previous.before)};
  if (line.factor < 1 || line.factor != std::floor(line.factor)) return;
  line.offset = last.after - line.factor * last.before;
  size_t first = samples_.size() - 2;
  while (first > 0 && samples_[first - 1].before < samples_[first].before &&
         samples_[first - 1].after == line.Of(samples_[first - 1].before))
    --first;
  line.from = samples_[first].before;
  if (samples_.size() - first >= 3) growth_ = line;
}

void Trend::Raise(const Start& start, Sample sample, Range trips) {
  samples_.push_back(sample);
  is_probing_ = false;
  if (!growth_) FitGrowth();
  const bool is_endless = std::isinf(trips.high) ||
                          (growth_ && Reach(start, trips.high).high > kMaxSize);
  const bool is_lost = samples_.size() >= kMaxSamples;
  const bool keeps_growing = is_endless && (growth_ || samples_.size() > 1);
  if (!is_lost && !keeps_growing) return;
  if (!start.is_size || start.possible.high < kNoLimit) {
    seen_->high = start.is_size ? start.possible.high : kNoLimit;
    growth_.reset();
  } else if (is_lost || sample.before >= kMaxProbe) {
    is_unbounded_ = true;
  } else {
    // The condition may compare the size with a limit. That comparison is a
    // constant as long as the size cannot reach it.
    is_probing_ = true;
    seen_->high = std::max(sample.after, kProbeFactor * sample.before);
  }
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
  samples_.clear();
  has_fallen_ = false;
}

}  // namespace hlopipe::internal
