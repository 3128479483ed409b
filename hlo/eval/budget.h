// Holds an evaluation to its limits.

#ifndef HLOPIPE_HLO_EVAL_BUDGET_H_
#define HLOPIPE_HLO_EVAL_BUDGET_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"

namespace hlopipe::eval_internal {

// Estimates are doubles, so that products of sizes cannot overflow.
struct Cost {
  double work = 0;
  double bytes = 0;  // Needed while the operation runs, its result included.
};

class Budget {
 public:
  explicit Budget(const EvaluationOptions& options) : limits_(options) {}

  absl::Status Charge(Cost cost) {
    work_ += cost.work;
    if (work_ <= static_cast<double>(limits_.max_work) && HasRoom(cost.bytes))
      return absl::OkStatus();
    return ChargeAtLimit(cost);
  }

  // The same value, whose large arrays count as held for as long as anything
  // refers to them. `is_fresh` promises that nothing else does yet.
  Literal Hold(Literal value, bool is_fresh);
  // Whether `array` was fresh and is the last reference to its elements, which
  // may therefore be overwritten.
  bool IsSoleOwner(const Literal& array) const;

 private:
  struct Block {
    std::weak_ptr<const void> owner;
    int64_t size;
    bool is_fresh;
  };

  bool HasRoom(double bytes) const {
    return static_cast<double>(held_bytes_) + bytes <=
           static_cast<double>(limits_.max_bytes);
  }
  absl::Status ChargeAtLimit(Cost cost);
  void ForgetFreedBlocks();

  EvaluationOptions limits_;
  double work_ = 0;
  // Includes blocks that have been freed since the last sweep.
  int64_t held_bytes_ = 0;
  absl::flat_hash_map<const char*, Block> blocks_;
  size_t next_sweep_ = 0;
};

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_BUDGET_H_
