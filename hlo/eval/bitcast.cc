// Operations that read the same bits as something else.

#include <cstdint>

#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::eval_internal {
namespace {

// A pred is a byte in memory.
int StoredBits(ElementType type) {
  return type == ElementType::kPred ? 8 : BitWidth(type);
}

// Brings bytes whose low bits are right into the form that literals have.
void Normalize(Literal& array) {
  if (BitWidth(array.type()) >= 8) return;
  const int unused = 8 - BitWidth(array.type());
  const bool is_pred = array.type() == ElementType::kPred;
  const bool is_signed = IsSigned(array.type());
  for (uint8_t& byte :
       absl::MakeSpan(array.mutable_data<uint8_t>(), array.bytes().size())) {
    const uint8_t top = byte << unused;
    byte = is_pred     ? byte != 0
           : is_signed ? static_cast<int8_t>(top) >> unused
                       : top >> unused;
  }
}

// Narrow elements lie side by side, the first in the lowest bits.
Literal Repack(const Literal& array, ElementType type, Dims dims) {
  const int from_bits = StoredBits(array.type()), to_bits = StoredBits(type);
  const uint8_t* from = array.stored<uint8_t>().data();
  Literal result = NewZeros(type, dims);
  uint8_t* to = result.mutable_data<uint8_t>();
  const auto position = [](int64_t bit, int bits) {
    return bits >= 8 ? bit : bit / bits * 8 + bit % bits;
  };
  for (int64_t bit = 0; bit < result.element_count() * to_bits; ++bit) {
    const int64_t source = position(bit, from_bits);
    const int64_t target = position(bit, to_bits);
    to[target / 8] |= (from[source / 8] >> source % 8 & 1) << target % 8;
  }
  return result;
}

// The two hold equally many bits.
Literal Reinterpret(const Literal& array, ElementType type, Dims dims) {
  const int from_bits = StoredBits(array.type()), to_bits = StoredBits(type);
  if (array.is_splat() && from_bits == to_bits && !dims.empty())
    return Reinterpret(array.At(0), type, {}).Splat(dims);
  Literal result = from_bits == to_bits || (from_bits >= 8 && to_bits >= 8)
                       ? Literal::FromBytes(type, dims, array.Dense().bytes())
                       : Repack(array.Dense(), type, dims);
  Normalize(result);
  return result;
}

}  // namespace

Literal EvaluateBitcastConvert(const Operation& op) {
  return Reinterpret(op[0], op.shape.type(), op.shape.dims());
}

absl::StatusOr<Literal> EvaluateBitcast(const Operation& op) {
  if (!op.shape.is_array()) return op[0];
  const Shape from = op.operands.empty() ? op[0].GetShape(op.shape.context())
                                         : op.operands[0]->shape();
  if (from.is_tiled() || op.shape.is_tiled())
    return Unimplemented("only a backend knows how tiles lie in memory");
  if (op[0].element_count() * StoredBits(from.type()) !=
      op.shape.element_count() * StoredBits(op.shape.type()))
    return Unimplemented(from, " and ", op.shape, " differ in size");
  const DimVector order = MajorToMinor(op.shape);
  const Literal memory = Transpose(op[0], MajorToMinor(from));
  return Transpose(
      Reinterpret(memory, op.shape.type(), Pick(op.shape.dims(), order)),
      InversePermutation(order));
}

}  // namespace hlopipe::eval_internal
