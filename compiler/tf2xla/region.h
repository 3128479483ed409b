// A computation while it is being lowered: the entry, a branch, or the
// condition or the body of a loop.
//
// A region may use any value of the regions around it. Each such value takes a
// *slot* in the region's one parameter, a tuple whose shape is settled only
// when the region is closed. So a function and a piece of a TF1 graph are
// lowered alike, and what is needed only at compile time is never passed in.

#ifndef HLOPIPE_COMPILER_TF2XLA_REGION_H_
#define HLOPIPE_COMPILER_TF2XLA_REGION_H_

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/value.h"
#include "compiler/tf2xla/value_ranges.h"
#include "hlo/builder/constant_evaluator.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::internal {

// What the outer region passes in. The two regions of a loop share theirs.
struct Slots {
  int Add(XlaOp outer) {
    operands.push_back(outer);
    return operands.size() - 1;
  }

  std::vector<XlaOp> operands;
  absl::flat_hash_map<const Instruction*, int> captured;
};

// The array whose elements have those ranges, which are exact.
XlaOp ExactConstant(XlaBuilder* builder, ElementType type, Dims dims,
                    absl::Span<const Range> values);

class Region {
 public:
  // The entry.
  Region(std::string_view name, ConstantEvaluator& constants,
         ValueRanges& ranges);
  // A nested region, which lives as long as this one. Its parameter and tuples,
  // which only pass values around, get the annotations `plumbing`.
  Region& AddChild(std::string_view name, std::shared_ptr<Slots> slots,
                   const Annotations& plumbing);

  XlaBuilder& builder() const { return *builder_; }
  ValueRanges& ranges() const { return ranges_; }

  // Whether it, or a region around it, is a reducer or a comparator, which has
  // no access to resources.
  bool is_stateless() const { return is_stateless_; }
  void SetStateless() { is_stateless_ = true; }
  // Null for the entry.
  Region* parent() const { return parent_; }
  // Null unless this is the condition of a loop.
  Region* loop_body() const { return loop_body_; }
  void SetLoopBody(Region& body) { loop_body_ = &body; }

  // The same value as an instruction of this region.
  XlaOp Capture(XlaOp op);

  // Notes the range of each element of a small array, if there are any. With
  // one possible value, it is known at compile time from here on.
  void Assume(XlaOp array, std::vector<Range> values);

  // The state of a resource at this point.
  Value Read(Resource& resource);
  void Write(Resource& resource, Value value);
  bool HasWritten(const Resource& resource) const;
  // The resources of outer regions that were written here, in order.
  absl::Span<Resource* const> written() const { return written_; }

  // --- For Branches and LowerLoop.

  Slots& slots() const { return *slots_; }
  XlaOp Slot(int slot);
  // After RemoveUnused: whether anything reads the slot.
  bool Uses(int slot) const;
  // Called before the first use of an outer resource. It may call SetState.
  void OnFirstUse(std::function<void(Resource&)> callback) {
    on_first_use_ = std::move(callback);
  }
  void SetState(const Resource& resource, Value value);
  // The parameter gets the slots in `kept`. An error goes to the outer builder.
  XlaComputation Close(XlaOp root, absl::Span<const int> kept);

 private:
  struct State {
    Value value;
    bool written = false;
  };

  Region(Region* parent, std::unique_ptr<XlaBuilder> builder,
         ConstantEvaluator& constants, ValueRanges& ranges);

  XlaOp Import(XlaOp op);

  Region* const parent_;
  const std::unique_ptr<XlaBuilder> builder_;
  ConstantEvaluator& constants_;
  ValueRanges& ranges_;
  std::vector<std::unique_ptr<Region>> children_;
  Annotations plumbing_;
  bool is_stateless_ = false;
  Region* loop_body_ = nullptr;
  std::shared_ptr<Slots> slots_;
  // Stand for the elements of the parameter until the region is closed.
  std::vector<XlaOp> placeholders_;
  absl::flat_hash_map<const Instruction*, XlaOp> imported_;
  absl::flat_hash_map<const Resource*, State> states_;
  std::vector<Resource*> written_;
  std::function<void(Resource&)> on_first_use_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_REGION_H_
