// Makes a `conditional`, or a `call`, of regions that the caller fills.
//
//     Branches branches(region, "cond", 2, plumbing);
//     ... lower into branches.region(0) and branches.region(1) ...
//     branches.Finish(predicate, {results_if_true, results_if_false});
//
// Resources that a branch writes become further results. A size on which the
// branches differ becomes a dynamic one.

#ifndef HLOPIPE_COMPILER_TF2XLA_BRANCHES_H_
#define HLOPIPE_COMPILER_TF2XLA_BRANCHES_H_

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/tf2xla/form.h"
#include "compiler/tf2xla/region.h"
#include "compiler/tf2xla/value.h"

namespace hlopipe::internal {

class Branches {
 public:
  // Only the instruction itself gets the builder's annotations; the tuples
  // around it get `plumbing`.
  Branches(Region& outer, std::string_view name, int count,
           const Annotations& plumbing);

  Region& region(int branch) const { return *regions_[branch]; }

  // `selector` is a pred[], for which branch 0 is that of true, or an s32[].
  // Without one, the only branch is called. All give as many results.
  absl::StatusOr<Values> Finish(std::optional<XlaOp> selector,
                                std::vector<Values> results);

 private:
  // A leaf of a result: an outer value that all branches pass on, or else an
  // element of the instruction's tuple.
  struct Leaf {
    XlaOp outer;
    int element = 0;
  };
  struct Result {
    // Holds all alternatives. It leaves an array's numbers to `values`.
    Form form;
    std::vector<Range> values;
    std::vector<Leaf> leaves;
  };

  std::vector<Resource*> WrittenResources() const;
  absl::StatusOr<Result> Join(const Values& alternatives);
  Value ValueOf(const Result& result, XlaOp tuple) const;
  XlaOp Emit(std::optional<XlaOp> selector, const Annotations& annotations);

  Region& outer_;
  const Annotations plumbing_;
  std::vector<Region*> regions_;
  std::vector<std::vector<XlaOp>> elements_;  // By branch: its root's elements.
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_BRANCHES_H_
