// The pieces of random bits are those of the whole array. Philox and ThreeFry
// make one block of bits from each value of a counter, so a device can skip to
// its rows. For any other algorithm or cut, each device makes all the bits and
// keeps its piece, which takes no traffic.

#include <cstdint>
#include <vector>

#include "hlo/ir/literal.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;
constexpr ElementType kU64 = ElementType::kU64;

// How many elements come of one block, if each device can start at a block of
// its own; else 0.
int64_t ElementsPerBlock(const Instruction* generator, int64_t devices) {
  const Shape state = generator->operand(0)->shape();
  if (!generator->shape().is_tuple() || state.type() != kU64 ||
      state.rank() != 1)
    return 0;
  const Shape bits = generator->shape().element(1);
  if (bits.is_empty_array() || bits.dim(0) % devices != 0) return 0;
  const bool is_wide = BitWidth(bits.type()) == 64;
  switch (generator->Get(field::kRngAlgorithm)) {
    case RngAlgorithm::kPhilox: {
      // A shorter state has no place for the counter's high word.
      const int64_t count = is_wide ? 2 : 4;
      const bool fits = bits.element_count() / devices % count == 0;
      return state.dim(0) == 3 && fits ? count : 0;
    }
    case RngAlgorithm::kThreeFry: {
      // The two words of a block lie in neighbouring rows.
      const int64_t count = is_wide ? 1 : 2;
      return state.dim(0) == 2 && bits.dim(0) / devices % count == 0 ? count
                                                                     : 0;
    }
    case RngAlgorithm::kDefault:
      break;
  }
  return 0;
}

// A state is the key, and then the counter from its low word up.
Instruction* Advanced(Emitter& emit, Instruction* state, Instruction* blocks) {
  Operands words;
  for (int64_t i = 0; i < state->shape().dim(0); ++i)
    words.push_back(emit.SliceInDim(state, 0, {i, i + 1}));
  words[1] = WithScalar(emit, kAdd, words[1], blocks);
  if (words.size() > 2) {
    Instruction* const wraps =
        CompareWith(emit, Direction::kLt, words[1], blocks);
    words[2] = emit.Binary(kAdd, words[2], emit.Convert(wraps, kU64));
  }
  return emit.Concatenate(words, 0);
}

}  // namespace

Instruction* PartitionRandomBits(Step& step) {
  Emitter& emit = step.emit;
  const Split* wanted = step.wanted().back();
  const Line rows = wanted->dims.empty() ? Line() : LineOf(wanted, 0);
  const int64_t per_block =
      rows.axes.empty() ? 0 : ElementsPerBlock(step.old, rows.size());
  if (per_block == 0) return PartitionByMap(step);

  Split by_rows = {.manual = wanted->manual, .order = wanted->order};
  by_rows.dims.resize(1);
  const Split* const whole = step.shop.splits.Intern(by_rows);
  by_rows.dims.resize(wanted->dims.size());
  by_rows.dims[0] = rows.axes;
  const Split* const made[] = {whole, step.shop.splits.Intern(by_rows)};
  const Shape shape = LocalShape(step.old->shape(), made);
  const int64_t blocks = shape.element(1).element_count() / per_block;
  const auto count = [&](int64_t value) {
    return emit.Constant(Literal::FromInt(kU64, value));
  };
  Instruction* const state =
      step.resharder.Reshard(step.operand(0).piece(), whole);
  Instruction* const coordinate =
      emit.Convert(step.coordinates.Along(rows), kU64);
  Instruction* const own =
      step.Copy({Advanced(emit, state,
                          emit.Binary(kMultiply, coordinate, count(blocks)))},
                shape);
  return step.Finish(
      made, emit.Tuple({Advanced(emit, state, count(blocks * rows.size())),
                        emit.GetTupleElement(own, 1)}));
}

}  // namespace hlopipe::spmd::partition
