#include "compiler/cpu/codegen/movement.h"

#include <cstdint>
#include <utility>

#include "absl/algorithm/container.h"
#include "compiler/cpu/codegen/numbers.h"
#include "compiler/cpu/plan/library.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/gather_scatter.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// One element of one instruction.
class Mover {
 public:
  Mover(Elements& elements, const Instruction* instruction,
        const Index& position)
      : elements_(elements),
        indexer_(elements.indexer()),
        b_(elements.builder()),
        instruction_(instruction),
        dims_(instruction->shape().dims()),
        position_(position) {}

  Value Emit() {
    switch (instruction_->opcode()) {
      case kBitcast:
      case kCopy:
      case kReshape:
        return From(0, position_);
      case kBitcastConvert:
        return BitcastConvert();
      case kBroadcast:
        return Broadcast();
      case kConcatenate:
        return Concatenate();
      case kCustomCall:
        return OnlyPlaces(instruction_) && instruction_->shape().is_array()
                   ? From(0, position_)
                   : Value();
      case kDynamicSlice:
        return Strided(Linearize(DynamicStarts(elements_, instruction_, dims_),
                                 operand()->shape().dims()),
                       OperandStrides());
      case kDynamicUpdateSlice:
        return DynamicUpdateSlice();
      case kGather:
        return Gather();
      case kGetDimensionSize:
        return b_.Scalar(Literal::FromInt(
            instruction_->type(),
            operand()->shape().dim(instruction_->dimensions()[0])));
      case kIota:
        return Iota();
      case kPad:
        return Pad();
      case kReverse:
        return Reverse();
      case kSlice:
        return Slice();
      case kTranspose:
        return Strided(0, Pick(OperandStrides(), instruction_->dimensions()));
      default:
        return {};
    }
  }

 private:
  const Instruction* operand(size_t i = 0) const {
    return instruction_->operand(i);
  }
  DimVector OperandStrides() const {
    return RowMajorStrides(operand()->shape().dims());
  }
  Value From(size_t i, const Index& position) {
    return elements_.At(operand(i), position, instruction_->type());
  }
  Value Strided(const Index& start, Dims strides) {
    return From(0, start + indexer_.Restride(position_, dims_, strides));
  }

  Value Choose(Value condition, absl::FunctionRef<Value()> then,
               absl::FunctionRef<Value()> otherwise) {
    return b_.If(
        condition, [&] { return Values{then()}; },
        [&] { return Values{otherwise()}; })[0];
  }

  Value Broadcast() {
    DimVector strides(dims_.size(), 0);
    for (const auto& [d, size, stride] :
         llvm::zip(instruction_->dimensions(), operand()->shape().dims(),
                   OperandStrides()))
      strides[d] = size == 1 ? 0 : stride;
    return Strided(0, strides);
  }

  Value Iota() {
    DimVector strides(dims_.size(), 0);
    const int64_t dimension = instruction_->Get(field::kIotaDimension);
    strides[dimension] = 1;
    // Vectors of 32-bit integers convert to floats in one step.
    const ElementType type =
        dims_[dimension] >> 31 == 0 ? ElementType::kS32 : ElementType::kS64;
    const Value coordinate =
        indexer_.ToValue(indexer_.Restride(position_, dims_, strides));
    return Convert(b_,
                   b_.Resize(coordinate, b_.TypeOf(type), /*is_signed=*/true),
                   type, instruction_->type());
  }

  Value Reverse() {
    DimVector strides = OperandStrides();
    int64_t start = 0;
    for (int64_t d : instruction_->dimensions())
      start += (dims_[d] - 1) * std::exchange(strides[d], -strides[d]);
    return Strided(start, strides);
  }

  Value Slice() {
    DimVector strides = OperandStrides();
    int64_t start = 0;
    for (const auto& [stride, size, slice] :
         llvm::zip(strides, dims_, instruction_->Get(field::kSlice))) {
      start += slice.start * stride;
      stride *= size > 1 ? slice.stride : 0;
    }
    return Strided(start, strides);
  }

  // Narrow elements lie side by side in a wide one, the first in the lowest
  // bits.
  Value BitcastConvert() {
    const ElementType from = operand()->type(), to = instruction_->type();
    const int from_bits = VisibleBits(from), to_bits = VisibleBits(to);
    const auto bits_at = [&](const Index& position) {
      return ToBits(b_, elements_.At(operand(), position), from);
    };
    if (from_bits > to_bits) {
      const Word whole =
          bits_at(indexer_.Divide(position_, from_bits / to_bits));
      const Value shift = indexer_.ToValue(
          indexer_.Remainder(position_, from_bits / to_bits) * to_bits);
      return FromBits(
          b_, (whole >> Word(b_, shift).Resize(from_bits)).Resize(to_bits), to);
    }
    const int parts = to_bits / from_bits;
    Word whole = bits_at(position_ * parts).Resize(to_bits);
    for (int i = 1; i < parts; ++i)
      whole = whole | bits_at(position_ * parts + i).Resize(to_bits)
                          << i * from_bits;
    return FromBits(b_, whole, to);
  }

  Value Concatenate() {
    // A loop along so many elements is worth having, and then does not choose.
    constexpr int64_t kLeastRun = 16;
    const int64_t dimension = instruction_->dimensions()[0],
                  inner = CheckedElementCount(dims_.subspan(dimension + 1)),
                  run = inner < kLeastRun ? 1 : inner;
    std::vector<int64_t> starts = {0};
    for (const Instruction* part : instruction_->operands())
      starts.push_back(starts.back() +
                       part->shape().dim(dimension) * (inner / run));
    const Coordinates at = indexer_.Delinearize(
        position_,
        {CheckedElementCount(dims_.first(dimension)), starts.back(), run});
    return Bisect(at, run, starts, 0, instruction_->num_operands());
  }

  // The element is in one of the operands [first, last).
  Value Bisect(const Coordinates& at, int64_t run, Dims starts, size_t first,
               size_t last) {
    if (last - first == 1) {
      // Here it is known to be in range, which spares the operand divisions.
      const int64_t size = starts[last] - starts[first];
      Index column = at[1] - starts[first];
      if (column.least() < 0 || column.greatest() >= size)
        column = Index(indexer_.ToValue(column), size);
      return From(first, (at[0] * size + column) * run + at[2]);
    }
    const size_t middle = (first + last) / 2;
    return Choose(
        indexer_.IsBelow(at[1], starts[middle]),
        [&] { return Bisect(at, run, starts, first, middle); },
        [&] { return Bisect(at, run, starts, middle, last); });
  }

  Value Pad() {
    const Dims sizes = operand()->shape().dims();
    Coordinates at = indexer_.Delinearize(position_, dims_);
    Value inside = b_.Bool(true);
    for (const auto& [coordinate, size, padding] :
         llvm::zip(at, sizes, instruction_->Get(field::kPadding))) {
      const Index shifted = coordinate - padding.low;
      const int64_t step = size > 1 ? padding.interior + 1 : 1;
      coordinate = indexer_.Divide(shifted, step);
      inside = b_.And(inside, indexer_.IsBelow(coordinate, size));
      inside = b_.And(inside,
                      indexer_.IsBelow(indexer_.Remainder(shifted, step), 1));
    }
    return Choose(
        inside, [&] { return From(0, Linearize(at, sizes)); },
        [&] { return From(1, 0); });
  }

  Value DynamicUpdateSlice() {
    const Dims sizes = operand(1)->shape().dims();
    Coordinates at = indexer_.Delinearize(position_, dims_);
    Value inside = b_.Bool(true);
    for (const auto& [coordinate, size, start] :
         llvm::zip(at, sizes, DynamicStarts(elements_, instruction_, sizes))) {
      coordinate = coordinate - start;
      inside = b_.And(inside, indexer_.IsBelow(coordinate, size));
    }
    return Choose(
        inside, [&] { return From(1, Linearize(at, sizes)); },
        [&] { return From(0, position_); });
  }

  Value Gather() {
    if (operand()->shape().is_empty_array()) return From(0, 0);
    const GatherScatterView gather(instruction_);
    const GatherScatterRoles roles = gather.roles();
    const Dims sizes = operand()->shape().dims();
    const DimVector window_sizes = gather.WindowSizes();
    const Coordinates at = indexer_.Delinearize(position_, dims_);
    Coordinates batch, source(sizes.size());
    for (int64_t d : roles.batch) batch.push_back(at[d]);
    for (const auto& [from, to] : llvm::zip(roles.spanned, roles.window))
      source[from] = at[to];
    for (const auto& [i, d] : llvm::enumerate(roles.operand_batching))
      source[d] = batch[roles.BatchPositionOf(i)];
    for (const auto& [k, d] : llvm::enumerate(roles.indexed)) {
      const int64_t last = sizes[d] - std::max<int64_t>(window_sizes[d], 1);
      const Value start =
          IndexComponent(elements_, operand(1), roles.index_vector, batch, k);
      source[d] =
          source[d] +
          Index(ClampToIndex(b_, start, operand(1)->type(), last), last + 1);
    }
    return From(0, Linearize(source, sizes));
  }

  Elements& elements_;
  Indexer& indexer_;
  Builder& b_;
  const Instruction* instruction_;
  const Dims dims_;
  const Index& position_;
};

}  // namespace

Value MoveElement(Elements& elements, const Instruction* instruction,
                  const Index& position) {
  return instruction->shape().is_array()
             ? Mover(elements, instruction, position).Emit()
             : Value();
}

Coordinates DynamicStarts(Elements& elements, const Instruction* instruction,
                          Dims sizes) {
  const auto operands =
      instruction->operands().subspan(instruction->is(kDynamicSlice) ? 1 : 2);
  Coordinates starts;
  for (size_t d = 0; d < sizes.size(); ++d) {
    // They are scalars, or the elements of one vector.
    const bool is_vector = operands[0]->shape().rank() == 1;
    const Instruction* start = operands[is_vector ? 0 : d];
    const int64_t last = instruction->operand(0)->shape().dim(d) - sizes[d];
    starts.emplace_back(
        ClampToIndex(elements.builder(), elements.At(start, is_vector ? d : 0),
                     start->type(), last),
        last + 1);
  }
  return starts;
}

Value IndexComponent(Elements& elements, const Instruction* indices,
                     int64_t vector_dim, Coordinates batch, int64_t k) {
  if (vector_dim < indices->shape().rank())
    batch.insert(batch.begin() + vector_dim, k);
  return elements.At(indices, Linearize(batch, indices->shape().dims()));
}

}  // namespace hlopipe::cpu_internal
