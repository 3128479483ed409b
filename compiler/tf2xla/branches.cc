#include "compiler/tf2xla/branches.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

bool IsUndefined(const Value& value) {
  return std::holds_alternative<Undefined>(value);
}

// The alternative that says most about the result.
const Value& MostDefined(const Values& alternatives) {
  return *absl::c_max_element(alternatives, [](const Value& a, const Value& b) {
    const auto rank = [](const Value& value) {
      return IsUndefined(value) ? 0 : AsPendingList(value) != nullptr ? 1 : 2;
    };
    return rank(a) < rank(b);
  });
}

}  // namespace

Branches::Branches(Region& outer, std::string_view name, int count,
                   const Annotations& plumbing)
    : outer_(outer), plumbing_(plumbing), elements_(count) {
  for (int i = 0; i < count; ++i) {
    regions_.push_back(&outer.AddChild(
        count == 1 ? name : std::string_view(absl::StrCat(name, "_branch", i)),
        std::make_shared<Slots>(), plumbing));
  }
}

std::vector<Resource*> Branches::WrittenResources() const {
  std::vector<Resource*> written;
  absl::flat_hash_set<Resource*> seen;
  for (const Region* region : regions_) {
    for (Resource* resource : region->written()) {
      if (seen.insert(resource).second) written.push_back(resource);
    }
  }
  return written;
}

void Branches::MatchLists(Values& alternatives) const {
  const auto* model = std::get_if<ListPtr>(&MostDefined(alternatives));
  if (model == nullptr || (*model)->is_pending()) return;
  TensorList all = **model;
  for (const Value& value : alternatives) {
    const auto* list = std::get_if<ListPtr>(&value);
    if (list == nullptr) continue;
    (*list)->Materialize(*all.element_dims);
    all.is_bounded &= (*list)->is_bounded;
    all.is_gradient &= (*list)->is_gradient;
    all.is_oversized |=
        (*list)->is_oversized || (*list)->capacity != all.capacity;
    all.capacity = std::max(all.capacity, (*list)->capacity);
  }
  for (size_t b = 0; b < alternatives.size(); ++b) {
    const auto* list = std::get_if<ListPtr>(&alternatives[b]);
    if (list == nullptr || (*list)->is_pending()) continue;
    XlaOp rows = (*list)->buffer;
    if (rows.dim(0) < all.capacity) {
      rows = PadInDim(regions_[b]->Capture(rows),
                      Zero(&regions_[b]->builder(), rows.type()), 0, 0,
                      all.capacity - rows.dim(0));
    }
    auto matched = std::make_shared<TensorList>(all);
    matched->length = (*list)->length;
    matched->buffer = rows;
    alternatives[b] = matched;
  }
}

absl::StatusOr<Branches::Result> Branches::Join(Values alternatives) {
  MatchLists(alternatives);
  Result result = {MostDefined(alternatives)};
  std::vector<Leaves> leaves;
  for (const Value& value : alternatives) {
    if (!IsUndefined(value) && !Interchangeable(value, result.like)) {
      return InvalidArgument("one branch gives ", Describe(result.like),
                             " and another ", Describe(value));
    }
    leaves.push_back(LeavesOf(value));
  }
  if (AsPendingList(result.like) != nullptr) return result;

  const Leaves model = LeavesOf(result.like);
  for (size_t i = 0; i < model.size(); ++i) {
    const auto passes_on = [&](const Leaves& own) {
      return !own.empty() && own[i].IsIdenticalTo(model[i]);
    };
    if (regions_.size() > 1 && absl::c_all_of(leaves, passes_on)) {
      result.leaves.push_back({.outer = model[i]});
      continue;
    }
    result.leaves.push_back({.element = static_cast<int>(elements_[0].size())});
    for (size_t b = 0; b < regions_.size(); ++b) {
      elements_[b].push_back(
          leaves[b].empty() ? Zeros(&regions_[b]->builder(), model[i].shape())
                            : regions_[b]->Capture(leaves[b][i]));
    }
  }
  return result;
}

XlaOp Branches::Emit(std::optional<XlaOp> selector,
                     const Annotations& annotations) {
  XlaBuilder* builder = &outer_.builder();
  std::vector<XlaComputation> computations;
  std::vector<XlaOp> operands;
  for (size_t b = 0; b < regions_.size(); ++b) {
    Region& region = *regions_[b];
    const XlaOp root = Tuple(&region.builder(), elements_[b]);
    region.builder().RemoveUnused(root);
    std::vector<int> kept;
    std::vector<XlaOp> passed;
    for (int slot = 0; slot < region.slots().operands.size(); ++slot) {
      if (!region.Uses(slot)) continue;
      kept.push_back(slot);
      passed.push_back(region.slots().operands[slot]);
    }
    computations.push_back(region.Close(root, kept));
    operands.push_back(Tuple(builder, passed));
  }
  XlaScopedAnnotationsAssignment scope(builder, annotations);
  if (!selector) return Call(builder, computations[0], operands);
  std::vector<const XlaComputation*> callees;
  for (const XlaComputation& computation : computations)
    callees.push_back(&computation);
  return Conditional(*selector, callees, operands);
}

absl::StatusOr<Values> Branches::Finish(std::optional<XlaOp> selector,
                                        std::vector<Values> results) {
  const size_t count = results[0].size();
  const std::vector<Resource*> written = WrittenResources();
  std::vector<Result> joined;
  for (size_t i = 0; i < count + written.size(); ++i) {
    Values alternatives;
    for (size_t b = 0; b < regions_.size(); ++b) {
      alternatives.push_back(i < count
                                 ? std::move(results[b][i])
                                 : regions_[b]->Read(*written[i - count]));
    }
    if (i >= count && absl::c_any_of(alternatives, IsUndefined))
      written[i - count]->may_be_unassigned = true;
    absl::StatusOr<Result> result = Join(std::move(alternatives));
    if (!result.ok()) {
      return WithContext(result.status(), i < count
                                              ? absl::StrCat("result ", i)
                                              : Describe(written[i - count]));
    }
    joined.push_back(*std::move(result));
  }

  const Annotations annotations = outer_.builder().annotations();
  XlaScopedAnnotationsAssignment scope(&outer_.builder(), plumbing_);
  const XlaOp tuple = Emit(selector, annotations);
  Values values;
  for (const Result& result : joined) {
    Leaves leaves;
    for (const Leaf& leaf : result.leaves) {
      leaves.push_back(leaf.outer.valid()
                           ? leaf.outer
                           : GetTupleElement(tuple, leaf.element));
    }
    values.push_back(leaves.empty() ? result.like
                                    : WithLeaves(result.like, leaves));
  }
  HLOPIPE_RETURN_IF_ERROR(outer_.builder().first_error());
  for (size_t i = 0; i < written.size(); ++i)
    outer_.Write(*written[i], std::move(values[count + i]));
  values.resize(count);
  return values;
}

}  // namespace hlopipe::internal
