#include "compiler/tf2xla/branches.h"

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
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

bool IsUndefined(const Value& value) {
  return std::holds_alternative<Undefined>(value);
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

absl::StatusOr<Branches::Result> Branches::Join(const Values& alternatives) {
  Result result;
  for (size_t b = 0; b < regions_.size(); ++b) {
    const Form own = FormOf(alternatives[b], *regions_[b]);
    std::optional<Form> both = internal::Join(result.form, own);
    if (!both) {
      return InvalidArgument("one branch gives ", result.form.ToString(),
                             " and another ", own.ToString());
    }
    result.form = *std::move(both);
  }
  // A constant is passed out all the same, so that its node's hints are kept.
  result.values = std::exchange(result.form.values, {});

  std::vector<Leaves> leaves;
  for (size_t b = 0; b < regions_.size(); ++b)
    leaves.push_back(ToLeaves(alternatives[b], result.form, *regions_[b]));
  for (size_t i = 0; i < leaves[0].size(); ++i) {
    const auto passes_on = [&](const Leaves& own) {
      return own[i].IsIdenticalTo(leaves[0][i]);
    };
    if (regions_.size() > 1 && absl::c_all_of(leaves, passes_on)) {
      result.leaves.push_back({.outer = leaves[0][i]});
      continue;
    }
    result.leaves.push_back({.element = static_cast<int>(elements_[0].size())});
    for (size_t b = 0; b < regions_.size(); ++b)
      elements_[b].push_back(regions_[b]->Capture(leaves[b][i]));
  }
  return result;
}

Value Branches::ValueOf(const Result& result, XlaOp tuple) const {
  Leaves leaves;
  for (const Leaf& leaf : result.leaves) {
    leaves.push_back(leaf.outer.valid() ? leaf.outer
                                        : GetTupleElement(tuple, leaf.element));
  }
  AssumeRanges(result.form, leaves, outer_);
  if (!result.values.empty()) outer_.Assume(leaves[0], result.values);
  return FromLeaves(result.form, leaves, outer_);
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
    absl::StatusOr<Result> result = Join(alternatives);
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
  for (const Result& result : joined) values.push_back(ValueOf(result, tuple));
  HLOPIPE_RETURN_IF_ERROR(outer_.builder().first_error());
  for (size_t i = 0; i < written.size(); ++i)
    outer_.Write(*written[i], std::move(values[count + i]));
  values.resize(count);
  return values;
}

}  // namespace hlopipe::internal
