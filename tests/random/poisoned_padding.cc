#include "tests/random/poisoned_padding.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "passes/dynamic/padded_values.h"
#include "passes/testing/same_values.h"

namespace hlopipe {
namespace {

// Arrays in tuples are padded with zeros.
absl::StatusOr<Literal> PadWith(double poison, const Literal& value,
                                Shape shape) {
  HLOPIPE_ASSIGN_OR_RETURN(Literal padded, PadValue(value, shape));
  if (!shape.is_dynamic() || !shape.is_array()) return padded;
  std::vector<Literal> parts(padded.elements().begin(),
                             padded.elements().end());
  const Literal zero_padded = parts[0].Dense();
  parts[0] = Literal::Uninitialized(shape.type(), shape.dims());
  for (int64_t i = 0; i < shape.element_count(); ++i) {
    bool is_real = true;
    for (int64_t d = shape.rank() - 1, rest = i; d >= 0; rest /= shape.dim(d--))
      is_real &= rest % shape.dim(d) < value.dims()[d];
    parts[0].SetDouble(i, is_real ? zero_padded.GetDouble(i) : poison);
  }
  return Literal::Tuple(std::move(parts));
}

}  // namespace

absl::Status CheckPaddingIsIgnored(const Module& dynamic,
                                   const Module& padded) {
  for (const Computation* computation : padded.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->shape().is_dynamic())
        return Internal(instruction->name(), " is still dynamic");
    }
  }
  const double poisons[] = {std::nan(""), 1000, -1000, 1};
  size_t round = 0;
  const Computation* entry = dynamic.entry();
  const auto run =
      [&](absl::Span<const Literal> arguments) -> absl::StatusOr<Literal> {
    const double poison = poisons[round++ / 2 % std::size(poisons)];
    std::vector<Literal> poisoned(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      HLOPIPE_ASSIGN_OR_RETURN(
          poisoned[i],
          PadWith(poison, arguments[i], entry->parameter(i)->shape()));
    }
    HLOPIPE_ASSIGN_OR_RETURN(const Literal result,
                             EvaluateModule(padded, poisoned));
    return CutValue(result, entry->root()->shape());
  };
  return CheckSameValues(dynamic, run, Closeness::kByElement, /*seed=*/0,
                         /*rounds=*/2 * std::size(poisons));
}

}  // namespace hlopipe
