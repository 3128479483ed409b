// Sort and top-k. Both are stable.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/lane_program.h"
#include "hlo/eval/scalar_function.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::eval_internal {
namespace {

// Positions in a dense array: each run of `length` is in sorted order.
using Order = std::vector<int64_t>;

// Unlike the standard sorts, it stays in bounds whatever `less` answers.
template <typename Less>
Order SortRows(int64_t count, int64_t length, Less less) {
  Order order(count), merged(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t run = 1; run < length; run *= 2, order.swap(merged)) {
    for (int64_t row = 0; row < count; row += length) {
      for (int64_t first = row; first < row + length; first += 2 * run) {
        const int64_t middle = std::min(first + run, row + length);
        const int64_t end = std::min(middle + run, row + length);
        for (int64_t i = first, j = middle, k = first; k < end; ++k) {
          const bool right =
              i == middle || (j < end && less(order[j], order[i]));
          merged[k] = order[right ? j++ : i++];
        }
      }
    }
  }
  return order;
}

// Floats go in total order.
Order SortByValue(const Literal& array, bool descending) {
  LaneProgram program;
  program.AddOutput(
      program.Convert(program.TotalOrderKey(program.AddInput(array.type())),
                      ElementType::kU64));
  const Literal keys = program.Map({array}, array.dims()).Dense();
  const uint64_t flip = (IsSigned(array.type()) ? uint64_t{1} << 63 : 0) ^
                        (descending ? ~uint64_t{0} : 0);
  return SortRows(
      array.element_count(), array.dims().back(),
      [key = keys.stored<uint64_t>().data(), flip](int64_t i, int64_t j) {
        return (key[i] ^ flip) < (key[j] ^ flip);
      });
}

// Whether `comparator` sorts by value, and if so whether it is descending.
std::optional<bool> SortsByValue(const Computation* comparator,
                                 ElementType type) {
  const Instruction* sole = SoleOperation(comparator, 0, 1);
  if (sole == nullptr || !sole->is(Opcode::kCompare) ||
      sole->operand(0)->type() != type)
    return std::nullopt;
  const Direction direction = sole->Get(field::kDirection);
  const bool total = IsInteger(type) || sole->Get(field::kComparisonType) ==
                                            ComparisonType::kTotalOrder;
  if (!total || (direction != Direction::kLt && direction != Direction::kGt))
    return std::nullopt;
  return direction == Direction::kGt;
}

absl::StatusOr<Order> SortByComparator(const Operation& op,
                                       absl::Span<const Literal> arrays) {
  const int64_t count = arrays[0].element_count(),
                length = arrays[0].dims().back();
  ElementTypes types;
  for (const Literal& array : arrays)
    types.insert(types.end(), 2, array.type());
  ScalarFunction comparator(op.callees[0], types, {ElementType::kPred},
                            SortingWork(count, length), op.runtime);
  HLOPIPE_RETURN_IF_ERROR(comparator.status());
  absl::InlinedVector<InputLanes, 4> inputs(types.size());
  Order order = SortRows(count, length, [&](int64_t i, int64_t j) {
    for (size_t k = 0; k < inputs.size(); ++k)
      inputs[k] = LanesOf(arrays[k / 2], k % 2 ? j : i);
    char less;
    comparator.Run(inputs, {{&less, 1}}, 1);
    return less != 0;
  });
  HLOPIPE_RETURN_IF_ERROR(comparator.status());
  return order;
}

Literal Reordered(const Literal& dense, const Order& order, Dims dims) {
  Literal result = Literal::Uninitialized(dense.type(), dims);
  for (int64_t i = 0; i < result.element_count(); ++i)
    CopyRow({.count = 1, .to = i, .from = order[i]}, result, dense);
  return result;
}

}  // namespace

absl::StatusOr<Literal> EvaluateSort(const Operation& op) {
  if (op[0].element_count() == 0) return op.Pack(op.values);
  const DimVector to_last =
      JoinDims({OtherDims(op[0].rank(), op.dimensions()), op.dimensions()});
  Values arrays;
  for (const Literal& value : op.values)
    arrays.push_back(Transpose(value, to_last).Dense());
  Order order;
  if (const std::optional<bool> descending =
          SortsByValue(op.callees[0], op[0].type())) {
    order = SortByValue(arrays[0], *descending);
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(order, SortByComparator(op, arrays));
  }
  for (Literal& array : arrays)
    array = Transpose(Reordered(array, order, array.dims()),
                      InversePermutation(to_last));
  return op.Pack(arrays);
}

Literal EvaluateTopK(const Operation& op) {
  const Literal array = op[0].Dense();
  const Order order = SortByValue(array, op.Get(field::kLargest));
  const int64_t length = array.dims().back(), k = op.result(0).dims().back();
  Literal indices =
      Literal::Uninitialized(ElementType::kS32, op.result(0).dims());
  Order top(indices.element_count());
  for (int64_t i = 0; i < indices.element_count(); ++i) {
    top[i] = order[i / k * length + i % k];
    indices.mutable_data<int32_t>()[i] = static_cast<int32_t>(top[i] % length);
  }
  return Literal::Tuple({Reordered(array, top, indices.dims()), indices});
}

}  // namespace hlopipe::eval_internal
