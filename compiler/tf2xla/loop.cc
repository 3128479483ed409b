#include "compiler/tf2xla/loop.h"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {

Loop::Loop(Region& outer, std::string_view name, const Annotations& plumbing)
    : outer_(outer),
      plumbing_(plumbing),
      slots_(std::make_shared<Slots>()),
      condition_(
          outer.AddChild(absl::StrCat(name, "_condition"), slots_, plumbing)),
      body_(outer.AddChild(absl::StrCat(name, "_body"), slots_, plumbing)) {
  condition_.SetLoopBody(body_);
  for (Region* region : {&condition_, &body_})
    region->OnFirstUse([this](Resource& resource) { CarryResource(resource); });
}

// The regions and the lists outlive this.
Loop::~Loop() {
  for (Region* region : {&condition_, &body_}) region->OnFirstUse(nullptr);
  for (const Variable& variable : variables_) {
    for (const Value* value :
         {&variable.carried.in_condition, &variable.carried.in_body}) {
      if (TensorList* list = AsPendingList(*value)) list->make_buffer = nullptr;
    }
  }
}

Loop::Carried Loop::Carry(const Value& initial, std::string name) {
  Variable variable = {std::move(name), initial};
  for (XlaOp leaf : LeavesOf(initial))
    variable.slots.push_back(slots_->Add(outer_.Capture(leaf)));
  const auto inside = [&](Region& region) {
    Leaves leaves;
    for (int slot : variable.slots) leaves.push_back(region.Slot(slot));
    Value value = WithLeaves(initial, leaves);
    if (TensorList* list = AsPendingList(value)) {
      list->make_buffer = [this, list, index = variables_.size()](Dims dims) {
        Materialize(index, dims);
        return list->buffer;
      };
    }
    return value;
  };
  variable.carried = {inside(condition_), inside(body_)};
  return variables_.emplace_back(std::move(variable)).carried;
}

void Loop::CarryResource(Resource& resource) {
  const Carried carried = Carry(outer_.Read(resource), Describe(&resource));
  variables_.back().resource = &resource;
  condition_.SetState(resource, carried.in_condition);
  body_.SetState(resource, carried.in_body);
}

void Loop::Materialize(size_t index, Dims element_dims) {
  Variable& variable = variables_[index];
  TensorList& initial = *std::get<ListPtr>(variable.initial);
  initial.Materialize(element_dims);
  const int slot = slots_->Add(outer_.Capture(initial.buffer));
  variable.slots.push_back(slot);
  for (const auto& [region, value] :
       {std::pair(&condition_, &variable.carried.in_condition),
        std::pair(&body_, &variable.carried.in_body)}) {
    TensorList& list = *std::get<ListPtr>(*value);
    list.buffer = region->Slot(slot);
    list.element_dims = initial.element_dims;
  }
}

absl::Status Loop::SetNext(size_t index, const Value& next) {
  const Variable& variable = variables_[index];
  const Value& current = variable.carried.in_body;
  const auto* before = std::get_if<ListPtr>(&current);
  const auto* after = std::get_if<ListPtr>(&next);
  if (before != nullptr && after != nullptr &&
      (*after)->capacity > (*before)->capacity) {
    return Unimplemented(
        variable.name,
        " is a list that grows in the loop, and has no bound; create it with "
        "its full size, or with max_num_elements. A gradient's lists take that "
        "from the loop's maximum_iterations, but not in TF1 control flow");
  }
  if (!Interchangeable(current, next)) {
    return InvalidArgument(variable.name, " is ", Describe(current),
                           " before an iteration and ", Describe(next),
                           " after it");
  }
  const Leaves leaves = LeavesOf(next);
  for (size_t i = 0; i < leaves.size(); ++i) {
    const XlaOp leaf = body_.Capture(leaves[i]);
    const int slot = variable.slots[i];
    next_.resize(slots_->operands.size());
    if (!leaf.IsIdenticalTo(body_.Slot(slot))) next_[slot] = leaf;
  }
  return absl::OkStatus();
}

std::vector<XlaOp> Loop::Emit(XlaOp predicate) {
  const int count = slots_->operands.size();
  next_.resize(count);
  // What these tuples don't need is not passed around.
  std::vector<XlaOp> changed;
  for (int slot = 0; slot < count; ++slot) {
    if (Changes(slot)) changed.push_back(next_[slot]);
  }
  body_.builder().RemoveUnused(Tuple(&body_.builder(), changed));
  condition_.builder().RemoveUnused(Tuple(&condition_.builder(), {predicate}));

  std::vector<int> kept;
  std::vector<XlaOp> initial;
  std::vector<XlaOp> next;
  for (int slot = 0; slot < count; ++slot) {
    if (!Changes(slot) && !body_.Uses(slot) && !condition_.Uses(slot)) continue;
    kept.push_back(slot);
    initial.push_back(slots_->operands[slot]);
    next.push_back(Changes(slot) ? next_[slot] : body_.Slot(slot));
  }
  const XlaComputation condition = condition_.Close(predicate, kept);
  const XlaComputation body = body_.Close(Tuple(&body_.builder(), next), kept);

  XlaBuilder* builder = &outer_.builder();
  const Annotations annotations = builder->annotations();
  XlaScopedAnnotationsAssignment around(builder, plumbing_);
  XlaOp state = Tuple(builder, initial);
  {
    XlaScopedAnnotationsAssignment own(builder, annotations);
    state = While(condition, body, state);
  }
  std::vector<XlaOp> results = slots_->operands;
  for (size_t i = 0; i < kept.size(); ++i) {
    if (Changes(kept[i])) results[kept[i]] = GetTupleElement(state, i);
  }
  return results;
}

absl::StatusOr<Values> Loop::Finish(XlaOp predicate, Values next) {
  if (!condition_.written().empty()) {
    return Unimplemented("the loop's condition writes ",
                         Describe(condition_.written().front()));
  }
  const size_t count = next.size();
  for (size_t i = count; i < variables_.size(); ++i)
    next.push_back(body_.Read(*variables_[i].resource));
  // Where only one side of an iteration knows the shape of a list's elements.
  for (size_t i = 0; i < next.size(); ++i) {
    const auto* before = std::get_if<ListPtr>(&variables_[i].carried.in_body);
    const auto* after = std::get_if<ListPtr>(&next[i]);
    if (before == nullptr || after == nullptr) continue;
    if (!(*after)->is_pending())
      (*before)->Materialize(*(*after)->element_dims);
    if (!(*before)->is_pending())
      (*after)->Materialize(*(*before)->element_dims);
  }
  for (size_t i = 0; i < next.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(SetNext(i, next[i]));

  const std::vector<XlaOp> after = Emit(condition_.Capture(predicate));
  HLOPIPE_RETURN_IF_ERROR(outer_.builder().first_error());
  Values results;
  for (const Variable& variable : variables_) {
    Leaves leaves;
    for (int slot : variable.slots) leaves.push_back(after[slot]);
    const bool changes =
        absl::c_any_of(variable.slots, [&](int slot) { return Changes(slot); });
    Value value =
        changes ? WithLeaves(variable.initial, leaves) : variable.initial;
    if (variable.resource == nullptr) {
      results.push_back(std::move(value));
    } else if (changes) {
      outer_.Write(*variable.resource, std::move(value));
    }
  }
  return results;
}

}  // namespace hlopipe::internal
