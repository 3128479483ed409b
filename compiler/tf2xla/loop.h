// Makes a `while` of two regions that the caller fills.
//
//     Loop loop(region, "count", plumbing);
//     const Loop::Carried i = loop.Carry(initial);
//     ... lower into loop.condition() with i.in_condition ...
//     ... lower into loop.body() with i.in_body ...
//     loop.Finish(predicate, {next_i});
//
// Resources that the regions use are carried too. A value that never changes
// needs no Carry: the regions capture it, and it stays known at compile time.

#ifndef HLOPIPE_COMPILER_TF2XLA_LOOP_H_
#define HLOPIPE_COMPILER_TF2XLA_LOOP_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/region.h"
#include "compiler/tf2xla/value.h"

namespace hlopipe::internal {

class Loop {
 public:
  struct Carried {
    Value in_condition;
    Value in_body;
  };

  // Only the `while` itself gets the builder's annotations; the tuples around
  // it get `plumbing`.
  Loop(Region& outer, std::string_view name, const Annotations& plumbing);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  Region& condition() const { return condition_; }
  Region& body() const { return body_; }

  // Adds a variable to the loop. Call it before anything is lowered into the
  // regions. `name` is for messages.
  Carried Carry(const Value& initial, std::string name);

  // `next` and the result have a value for each Carry.
  absl::StatusOr<Values> Finish(XlaOp predicate, Values next);

 private:
  struct Variable {
    std::string name;
    Value initial;
    Carried carried;
    std::vector<int> slots;  // One for each leaf.
    Resource* resource = nullptr;
  };

  void CarryResource(Resource& resource);
  // Gives a pending list a buffer before the loop, and a slot for it.
  void Materialize(size_t variable, Dims element_dims);
  absl::Status SetNext(size_t variable, const Value& next);
  bool Changes(int slot) const { return next_[slot].valid(); }
  // Gives, for each slot that changes, its value after the loop.
  std::vector<XlaOp> Emit(XlaOp predicate);

  Region& outer_;
  const Annotations plumbing_;
  const std::shared_ptr<Slots> slots_;
  Region& condition_;
  Region& body_;
  std::vector<Variable> variables_;
  std::vector<XlaOp> next_;  // By slot.
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_LOOP_H_
