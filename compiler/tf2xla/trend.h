// Finds the limits of one number that a loop carries: a counter, the length of
// a list, or the size of a dimension.
//
// The limits must be known before the body is lowered, and only the body shows
// how the number changes. So the loop assumes some, lowers the body, and checks
// them. If they do not hold, what it has seen gives better ones. The check is
// an induction: either an iteration keeps the number within its limits, or what
// is proved of one iteration, repeated for all, does.
//
//     const Trend::Limits assumed = trend.Predict(start, trips);
//     ... lower the body, where the number is within assumed.in_body ...
//     if (!trend.Observe(start, assumed, outcome, trips)) ... again ...

#ifndef HLOPIPE_COMPILER_TF2XLA_TREND_H_
#define HLOPIPE_COMPILER_TF2XLA_TREND_H_

#include <optional>

#include "compiler/tf2xla/growth.h"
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
    // Or else how large it may get, if that is proved.
    std::optional<Growth> growth;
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

  // Gives a size some room for one attempt, before it is known to need any.
  void Probe(const Start& start);
  // Forgets what belongs to one search for limits, and keeps what it found.
  void Restart();

  std::optional<Range> step() const { return step_; }
  // Whether it is given ample room, to see if the loop limits it then.
  bool is_probing() const { return is_probing_; }
  // Whether no upper limit can be found for a size.
  bool is_unbounded() const { return is_unbounded_; }

 private:
  // The range that the step and the growth give it within so many iterations.
  Range Reach(const Start& start, double iterations) const;
  void Raise(const Start& start, double assumed, Range trips);

  std::optional<Range> step_;
  std::optional<Growth> growth_;
  // Values that it takes, for the ends that those two say nothing of.
  std::optional<Range> seen_;
  // How often the upper limit has been too low.
  int raises_ = 0;
  bool has_fallen_ = false;
  bool was_tightened_ = false;
  bool is_probing_ = false;
  bool is_unbounded_ = false;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_TREND_H_
