// Finds the limits of one number that a loop carries: a counter, the length of
// a list, or the size of a dimension.
//
// The limits must be known before the body is lowered, and only the body shows
// how the number changes. So the loop assumes some, lowers the body, and checks
// them. If they do not hold, what it has seen gives better ones.
//
//     const Trend::Limits assumed = trend.Predict(start, trips);
//     ... lower the body, where the number is within assumed.in_body ...
//     if (!trend.Observe(start, assumed, {next, step}, trips)) ... again ...

#ifndef HLOPIPE_COMPILER_TF2XLA_TREND_H_
#define HLOPIPE_COMPILER_TF2XLA_TREND_H_

#include <limits>
#include <optional>
#include <vector>

#include "compiler/tf2xla/value_ranges.h"

namespace hlopipe::internal {

// In all methods, `trips` is how many iterations the loop may have.
class Trend {
 public:
  struct Start {
    Range initial;
    // What its type or its list allows.
    Range possible;
    // A size must have an upper limit. A counter may do without.
    bool is_size = false;
  };
  struct Limits {
    Range overall;
    // Without what only the last iteration gives.
    Range in_body;
  };
  // What one iteration makes of it.
  struct Outcome {
    Range next;
    // What is added to it, if that is how it changes.
    std::optional<Range> step;
  };

  Limits Predict(const Start& start, Range trips) const;
  // Whether the limits hold, and are worth keeping. If not, it learns.
  bool Observe(const Start& start, const Limits& assumed,
               const Outcome& outcome, Range trips);
  // What all steps add up to.
  static Range Total(Range step, Range trips);
  // Its range after the loop.
  static Range Final(const Start& start, const Limits& limits,
                     const Outcome& outcome, Range trips);

  // Forgets what belongs to one search for limits, and keeps what it found.
  void Restart();

  std::optional<Range> step() const { return step_; }
  // Whether a size is given ample room, to see if the loop limits it then.
  bool is_probing() const { return is_probing_; }
  // Whether no upper limit can be found for a size.
  bool is_unbounded() const { return is_unbounded_; }

 private:
  // An iteration makes at most `factor * x + offset` of a number of at most x,
  // for all x from `from` on.
  struct Growth {
    double Of(double x) const { return factor * x + offset; }

    double factor = 1;
    double offset = 0;
    double from = -std::numeric_limits<double>::infinity();
  };
  // An upper limit, and what an iteration made of it.
  struct Sample {
    double before;
    double after;
  };

  // The range that the step and the growth give it within so many iterations.
  Range Reach(const Start& start, double iterations) const;
  void FitGrowth();
  void Raise(const Start& start, Sample sample, Range trips);

  std::optional<Range> step_;
  std::optional<Growth> growth_;
  // Values that it takes, for the ends that those two say nothing of.
  std::optional<Range> seen_;
  std::vector<Sample> samples_;
  bool has_fallen_ = false;
  bool was_tightened_ = false;
  bool is_probing_ = false;
  bool is_unbounded_ = false;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_TREND_H_
