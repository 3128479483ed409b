#include "hlo/verify/alias_checks.h"

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/context.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/field.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/shape.h"
#include "hlo/verify/operation.h"

namespace hlopipe::verify_internal {
namespace {

ShapeOr ElementAt(const Instruction* value, Dims index) {
  if (const Shape shape = value->shape().At(index)) return shape;
  return InvalidArgument("'", value->name(), "' is ", value->shape(),
                         ", which has no element ", Braced(index));
}

// The arrays of the entry's parameters and result that are spoken for.
class Claims {
 public:
  explicit Claims(const Computation* entry) : entry_(entry) {}

  absl::Status Result(std::string_view key, const ShapeIndex& index) {
    return Claim(key, kResult, entry_->root(), index);
  }

  absl::Status Parameter(std::string_view key, int64_t number,
                         const ShapeIndex& index) {
    if (number < 0 || number >= std::ssize(entry_->parameters()))
      return InvalidArgument(key, ": computation ", entry_->name(),
                             " has no parameter ", number);
    return Claim(key, number, entry_->parameter(number), index);
  }

 private:
  static constexpr int64_t kResult = -1;

  absl::Status Claim(std::string_view key, int64_t number,
                     const Instruction* value, const ShapeIndex& index) {
    const ShapeOr element = ElementAt(value, index);
    absl::Status status = element.status();
    if (status.ok() && element->is_tuple()) {
      status = InvalidArgument("element ", Braced(index), " of '",
                               value->name(), "' is a tuple, not an array");
    } else if (status.ok() && !claimed_.emplace(number, index).second) {
      status = InvalidArgument("element ", Braced(index), " of '",
                               value->name(), "' already has an alias");
    }
    return status.ok() ? status
                       : AtInstruction(WithContext(status, key), value);
  }

  const Computation* entry_;
  absl::flat_hash_set<std::pair<int64_t, ShapeIndex>> claimed_;
};

// The alias names arrays that exist. Their orders in memory may differ until
// layouts are assigned.
absl::Status CheckCanBeOneBuffer(const Module& module,
                                 const InputOutputAlias& alias) {
  const std::optional<ProgramShape>& layout = module.config().entry_layout;
  Shape input = layout ? layout->parameters[alias.parameter]
                       : module.entry()->parameter(alias.parameter)->shape();
  Shape output = layout ? layout->result : module.entry()->root()->shape();
  input = input.At(alias.parameter_index);
  output = output.At(alias.output_index);
  if (!Matches(output, input))
    return InvalidArgument("a result of ", output,
                           " must alias a parameter of ", input);
  const int64_t from = input.layout_details().memory_space;
  const int64_t to = output.layout_details().memory_space;
  if (from == to) return absl::OkStatus();
  return InvalidArgument("a result in memory space ", to,
                         " must alias a parameter in memory space ", from);
}

// These change a shape in place, and XLA lets them.
bool MayAliasOtherShapes(const Instruction* instruction) {
  const std::string_view target = instruction->Get(field::kCustomCallTarget);
  return target == "Pin" || target == "Unpin" ||
         instruction->attributes()
             .Find("xla_skip_custom_call_alias_shape_check")
             .has_value();
}

}  // namespace

absl::Status CheckEntryAliases(const Module& module) {
  Claims claims(module.entry());
  constexpr std::string_view kKey = "input_output_alias";
  for (const InputOutputAlias& alias : module.config().aliases) {
    HLOPIPE_RETURN_IF_ERROR(claims.Result(kKey, alias.output_index));
    HLOPIPE_RETURN_IF_ERROR(
        claims.Parameter(kKey, alias.parameter, alias.parameter_index));
    if (!alias.must_alias) continue;
    if (const absl::Status status = CheckCanBeOneBuffer(module, alias);
        !status.ok())
      return AtInstruction(WithContext(status, kKey), module.entry()->root());
  }
  for (const BufferDonor& donor : module.config().donors) {
    HLOPIPE_RETURN_IF_ERROR(claims.Parameter("buffer_donor", donor.parameter,
                                             donor.parameter_index));
  }
  return absl::OkStatus();
}

absl::Status CheckOperandAliases(const Instruction* instruction) {
  for (const OperandAlias& alias :
       OrDefault(instruction->Get(field::kOutputToOperandAliasing)).entries) {
    if (alias.operand < 0 ||
        alias.operand >= std::ssize(instruction->operands()))
      return InvalidArgument("has no operand ", alias.operand, " to alias");
    HLOPIPE_ASSIGN_OR_RETURN(const Shape output,
                             ElementAt(instruction, alias.output_index));
    HLOPIPE_ASSIGN_OR_RETURN(
        const Shape input,
        ElementAt(instruction->operand(alias.operand), alias.operand_index));
    if (!Matches(output, input) && !MayAliasOtherShapes(instruction))
      return AtOperand(InvalidArgument("a result of ", output,
                                       " cannot alias an operand of ", input),
                       alias.operand);
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::verify_internal
