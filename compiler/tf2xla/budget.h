// Keeps a small graph from asking for unbounded work; see
// LowerOptions::expansion_limit. Since all work is counted here, this is also
// where a cancellation is noticed.

#ifndef HLOPIPE_COMPILER_TF2XLA_BUDGET_H_
#define HLOPIPE_COMPILER_TF2XLA_BUDGET_H_

#include <cstdint>

#include "absl/status/status.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::internal {

class Budget {
 public:
  Budget(int64_t limit, const Cancellation* cancellation)
      : limit_(limit), cancellation_(cancellation) {}

  // A unit is a node, a tensor or an instruction.
  absl::Status Spend(int64_t units) {
    spent_ += units;
    if (spent_ >= next_check_) {
      HLOPIPE_RETURN_IF_ERROR(CheckCancellation(cancellation_));
      next_check_ = spent_ + kUnitsPerCheck;
    }
    if (spent_ <= limit_) return absl::OkStatus();
    return ResourceExhausted("the graph expands to more than ", limit_,
                             " nodes, tensors and instructions");
  }

 private:
  static constexpr int64_t kUnitsPerCheck = 64;

  const int64_t limit_;
  const Cancellation* const cancellation_;
  int64_t spent_ = 0;
  int64_t next_check_ = 0;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_BUDGET_H_
