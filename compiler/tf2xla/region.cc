#include "compiler/tf2xla/region.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/base/errors.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {

XlaOp ExactConstant(XlaBuilder* builder, ElementType type, Dims dims,
                    absl::Span<const Range> values) {
  Literal literal = Literal::Uninitialized(type, dims);
  for (size_t i = 0; i < values.size(); ++i)
    literal.SetInt(i, static_cast<int64_t>(values[i].low));
  return ConstantLiteral(builder, literal);
}

Region::Region(std::string_view name, ConstantEvaluator& constants,
               ValueRanges& ranges)
    : Region(nullptr, std::make_unique<XlaBuilder>(name), constants, ranges) {}

Region::Region(Region* parent, std::unique_ptr<XlaBuilder> builder,
               ConstantEvaluator& constants, ValueRanges& ranges)
    : parent_(parent),
      builder_(std::move(builder)),
      constants_(constants),
      ranges_(ranges) {}

Region& Region::AddChild(std::string_view name, std::shared_ptr<Slots> slots,
                         const Annotations& plumbing) {
  Region& child = *children_.emplace_back(
      new Region(this, builder_->CreateSubBuilder(name), constants_, ranges_));
  child.slots_ = std::move(slots);
  child.plumbing_ = plumbing;
  child.is_stateless_ = is_stateless_;
  child.builder_->SetAnnotations(plumbing);
  return child;
}

XlaOp Region::Capture(XlaOp op) {
  if (op.builder() == builder_.get()) return op;
  if (parent_ == nullptr || !op.valid()) {
    return builder_->ReportError(InvalidArgument(
        "a value of a branch or a loop is used outside of it, without a Merge "
        "or an Exit"));
  }
  XlaOp& imported = imported_[op.instruction()];
  if (!imported.valid()) imported = Import(op);
  return imported;
}

XlaOp Region::Import(XlaOp op) {
  // A copy lets passes see the bounds and the steps of a loop.
  if (const Literal* literal = op.instruction()->literal();
      literal != nullptr && op.shape().is_scalar()) {
    XlaScopedAnnotationsAssignment scope(builder_.get(),
                                         op.instruction()->annotations());
    return ConstantLiteral(builder_.get(), *literal);
  }
  const XlaOp outer = parent_->Capture(op);
  if (const absl::Status& error = parent_->builder().first_error(); !error.ok())
    return builder_->ReportError(error);
  const auto [slot, is_new] = slots_->captured.try_emplace(outer.instruction());
  if (is_new) slot->second = slots_->Add(outer);
  const XlaOp inner = Slot(slot->second);
  if (builder_->first_error().ok()) constants_.AssumeEqual(inner, outer);
  return inner;
}

void Region::Assume(XlaOp array, std::vector<Range> values) {
  if (values.empty() || !builder_->first_error().ok()) return;
  if (absl::c_all_of(values, std::mem_fn(&Range::is_exact))) {
    const XlaOp constant =
        ExactConstant(builder_.get(), array.type(), array.dims(), values);
    constants_.AssumeEqual(array, constant);
  }
  ranges_.AssumeEach(array, std::move(values));
}

XlaOp Region::Slot(int slot) {
  if (slot >= placeholders_.size()) placeholders_.resize(slot + 1);
  if (!placeholders_[slot].valid()) {
    XlaScopedAnnotationsAssignment scope(builder_.get(), plumbing_);
    placeholders_[slot] = builder_->AddInstruction(
        Opcode::kParameter, {}, {}, slots_->operands[slot].shape());
  }
  return placeholders_[slot];
}

bool Region::Uses(int slot) const {
  return slot < placeholders_.size() && placeholders_[slot].valid() &&
         placeholders_[slot].instruction()->num_uses() > 0;
}

Value Region::Read(Resource& resource) {
  if (on_first_use_ != nullptr && resource.home != this &&
      !states_.contains(&resource))
    on_first_use_(resource);
  if (const auto state = states_.find(&resource); state != states_.end())
    return state->second.value;
  return resource.home == this || parent_ == nullptr ? resource.initial
                                                     : parent_->Read(resource);
}

void Region::Write(Resource& resource, Value value) {
  Read(resource);
  State& state = states_[&resource];
  state.value = std::move(value);
  if (!std::exchange(state.written, true) && resource.home != this)
    written_.push_back(&resource);
}

bool Region::HasWritten(const Resource& resource) const {
  const auto state = states_.find(&resource);
  return state != states_.end() && state->second.written;
}

void Region::SetState(const Resource& resource, Value value) {
  states_[&resource].value = std::move(value);
}

XlaComputation Region::Close(XlaOp root, absl::Span<const int> kept) {
  std::vector<Shape> shapes;
  for (int slot : kept) shapes.push_back(slots_->operands[slot].shape());
  const XlaOp parameter = Parameter(
      builder_.get(), 0, builder_->MakeTupleShape(shapes), "operands");
  if (!builder_->first_error().ok()) return builder_->BuildAndNoteError();

  Module& module = builder_->module();
  Instruction* const first = builder_->computation()->first();
  module.Move(parameter.instruction(), first);
  placeholders_.resize(slots_->operands.size());
  for (size_t i = 0; i < kept.size(); ++i) {
    const XlaOp placeholder = placeholders_[kept[i]];
    if (!placeholder.valid()) continue;
    const XlaOp element = GetTupleElement(parameter, i);
    module.Move(element.instruction(), first);
    module.ReplaceAllUses(placeholder.instruction(), element.instruction());
    if (root.IsIdenticalTo(placeholder)) root = element;
  }
  builder_->RemoveUnused(root);
  for (XlaOp placeholder : placeholders_) {
    if (placeholder.valid()) module.Erase(placeholder.instruction());
  }
  return builder_->BuildAndNoteError(root);
}

}  // namespace hlopipe::internal
