#include "hlo/stablehlo/sizes.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

// Sizes take little arithmetic. What takes more is left to run time.
constexpr ConstantEvaluator::Limits kLimits = {
    .work_per_instruction = int64_t{1} << 14, .failures = 1 << 12};

bool IsSymbolic(const mir::Type* type) {
  for (size_t d = 0; d < type->dims.size(); ++d) {
    if (type->dims[d] == mir::kDynamic &&
        (type->bounds.empty() || type->bounds[d] == mir::kDynamic))
      return true;
  }
  return false;
}

// The longest list is a padding, with two for each dimension.
bool MayHoldSizes(Shape shape) {
  return (IsInteger(shape.type()) || shape.type() == ElementType::kPred) &&
         !shape.is_dynamic() && shape.element_count() <= int64_t{2} * kMaxRank;
}

}  // namespace

Sizes::Sizes(const mir::Tree& tree)
    : is_symbolic_(absl::c_any_of(tree.types(), IsSymbolic)),
      constants_(kLimits) {}

std::optional<Literal> Sizes::Known(XlaOp x) {
  if (!x.builder()->first_error().ok() || !MayHoldSizes(x.shape()) ||
      !constants_.IsConstant(x))
    return std::nullopt;
  absl::StatusOr<Literal> value = constants_.Evaluate(x);
  if (!value.ok()) return std::nullopt;
  Release(x);
  return *std::move(value);
}

DimVector Sizes::Ints(XlaOp x, std::string_view what) {
  if (const std::optional<Literal> value = Known(x)) {
    const std::vector<int64_t> ints = value->ToInts();
    return {ints.begin(), ints.end()};
  }
  x.builder()->ReportErrorOrReturn([&]() -> absl::StatusOr<XlaOp> {
    if (!MayHoldSizes(x.shape()))
      return InvalidArgument(what, " must be a few integers, not ", x.shape());
    if (!constants_.IsConstant(x))
      return Unimplemented(
          "HLO needs ", what,
          " before the program runs, and it is not known by then");
    return WithContext(constants_.Evaluate(x).status(), what);
  });
  return {};
}

Shape Sizes::WithDims(Shape declared, XlaOp dims) {
  // Sizes other than those of the type would be undefined behaviour.
  if (declared.is_array() && !declared.is_dynamic() && !Known(dims))
    return declared;
  const Shape given = declared.WithDims(Ints(dims, "the result's shape"));
  absl::Status status = given.Validate();
  if (absl::c_any_of(given.dims(), [](int64_t size) { return size < 0; })) {
    status = InvalidArgument("the result's shape has a negative size");
  } else if (!declared.is_array() || !Fits(declared, given)) {
    status = InvalidArgument("its type says ", declared,
                             ", but its operand has the sizes [",
                             absl::StrJoin(given.dims(), ","), "]");
  }
  if (!status.ok()) return dims.builder()->ReportError(status).shape();
  return declared.is_dynamic() ? given : declared;
}

void Sizes::NoteResult(XlaOp result, XlaOp returned) {
  if (Compatible(result.shape(), returned.shape()) && Known(returned))
    constants_.AssumeEqual(result, returned);
}

void Sizes::Sweep(XlaOp root,
                  absl::FunctionRef<void(const Instruction*)> on_erase) {
  const XlaBuilder& builder = *root.builder();
  while (!released_.empty()) {
    Instruction* x = released_.back();
    released_.pop_back();
    if (x->is_erased() || x->num_uses() > 0 || x->is_root() ||
        x == root.instruction() || x->is(Opcode::kParameter) ||
        x->has_control_edges() || builder.HasSideEffect(x))
      continue;
    released_.insert(released_.end(), x->operands().begin(),
                     x->operands().end());
    on_erase(x);
    builder.module().Erase(x);
  }
}

}  // namespace hlopipe::stablehlo_internal
