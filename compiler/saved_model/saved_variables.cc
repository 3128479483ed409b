#include "compiler/saved_model/saved_variables.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/proto/graph.pb.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/saved_model/checkpoint.h"
#include "compiler/saved_model/restore_plan.h"
#include "compiler/saved_model/tensor_box.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

SavedVariables::SavedVariables(const tf::MetaGraphDef& meta_graph,
                               std::string_view folder,
                               const LowerOptions& options)
    : meta_graph_(meta_graph),
      prefix_(absl::StrCat(folder, "/variables/variables")),
      options_(options) {}

absl::StatusOr<Literal> SavedVariables::Read(const std::string& name) {
  if (const auto known = tensors_.find(name); known != tensors_.end())
    return known->second;
  if (!checkpoint_) {
    HLOPIPE_ASSIGN_OR_RETURN(checkpoint_, Checkpoint::Open(prefix_));
  }
  HLOPIPE_ASSIGN_OR_RETURN(Literal tensor, checkpoint_->Read(name));
  return tensors_[name] = std::move(tensor);
}

absl::StatusOr<const internal::RestoredTensor*> SavedVariables::TensorOf(
    std::string_view node) {
  if (!plan_) {
    HLOPIPE_ASSIGN_OR_RETURN(plan_, internal::PlanRestore(meta_graph_));
  }
  const auto restored = plan_->find(node);
  return restored != plan_->end() ? &restored->second : nullptr;
}

std::string SavedVariables::NameOf(std::string_view node) {
  const internal::RestoredTensor* restored = TensorOf(node).value_or(nullptr);
  if (restored == nullptr) return "";
  if (!objects_) objects_.emplace(meta_graph_.object_graph_def());
  return objects_->VariableName(restored->name);
}

absl::StatusOr<std::optional<Literal>> SavedVariables::Restored(
    std::string_view node) {
  HLOPIPE_ASSIGN_OR_RETURN(const internal::RestoredTensor* restored,
                           TensorOf(node));
  if (restored == nullptr) return std::nullopt;
  HLOPIPE_ASSIGN_OR_RETURN(Literal tensor, Read(restored->name));
  if (restored->box.empty()) return tensor;
  HLOPIPE_ASSIGN_OR_RETURN(const internal::TensorBox box,
                           internal::ParseBox(restored->box, tensor.dims()));
  return internal::CutBox(tensor.Dense(), box);
}

absl::StatusOr<VariableValues> SavedVariables::Run(
    absl::Span<const std::string_view> targets) {
  if (init_graph_ == nullptr) {
    init_graph_ = std::make_shared<tf::GraphDef>(init_plan_->WritesAlone());
    *init_graph_->mutable_versions() = meta_graph_.graph_def().versions();
    *init_graph_->mutable_library() = meta_graph_.graph_def().library();
  }
  return RunInitializers(
      *init_graph_, targets,
      {.owner = init_graph_,
       .ops = options_.ops,
       .kernels = options_.kernels,
       .variable_value = [&](std::string_view node) { return Restored(node); },
       .table_contents = options_.table_contents,
       .expansion_limit = options_.expansion_limit,
       .cancellation = options_.cancellation});
}

absl::StatusOr<std::optional<Literal>> SavedVariables::Initialized(
    std::string_view node) {
  if (!init_plan_) {
    HLOPIPE_ASSIGN_OR_RETURN(
        init_plan_, internal::InitPlan::Make(
                        meta_graph_, options_.ops != nullptr ? *options_.ops
                                                             : BuiltinOps()));
  }
  if (!init_plan_->MayWrite(node)) return std::nullopt;
  if (!initialized_) initialized_ = Run(init_plan_->AllTargets());
  // The initializer of another variable, of strings say, may be what failed.
  VariableValues alone;
  if (!initialized_->ok()) {
    HLOPIPE_ASSIGN_OR_RETURN(alone, Run(init_plan_->TargetsFor(node)));
  }
  const VariableValues& values = initialized_->ok() ? **initialized_ : alone;
  const auto value = values.find(node);
  if (value == values.end()) return std::nullopt;
  return value->second;
}

absl::StatusOr<std::optional<Literal>> SavedVariables::ValueOf(
    std::string_view node) {
  absl::StatusOr<std::optional<Literal>> value = Initialized(node);
  if (!value.ok()) {
    return WithContext(value.status(),
                       absl::StrCat("the model's init op (add --feed=", node,
                                    " to do without it)"));
  }
  return value->has_value() ? value : Restored(node);
}

}  // namespace hlopipe
