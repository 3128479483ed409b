// The kernel for rng-bit-generator, which gives the bits that
// hlo/eval/random.cc does.

#include <array>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "compiler/cpu/codegen/kernel.h"
#include "compiler/cpu/codegen/numbers.h"

namespace hlopipe::cpu_internal {
namespace {

Word Low(Word x) { return x.Resize(32); }
Word High(Word x) { return (x >> 32).Resize(32); }
Word Join(Word high, Word low) {
  return high.Resize(64) << 32 | low.Resize(64);
}

Word ThreeFry(Word key, Word counter) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  const Word keys[] = {Low(key), High(key), Low(key) ^ High(key) ^ 0x1bd11bda};
  Word x = Low(counter) + keys[0], y = High(counter) + keys[1];
  for (int group = 0; group < 5; ++group) {
    for (int rotation : kRotations[group % 2]) {
      x = x + y;
      y = (y << rotation | y >> (32 - rotation)) ^ x;
    }
    x = x + keys[(group + 1) % 3];
    y = y + keys[(group + 2) % 3] + (group + 1);
  }
  return Join(y, x);
}

// The counter and the result have 128 bits.
Word Philox(Word key, Word counter) {
  std::array<Word, 4> x = {Low(counter), High(counter), Low(counter >> 64),
                           High(counter >> 64)};
  for (int64_t round = 0; round < 10; ++round) {
    const Word first = x[0].Resize(64) * 0xd2511f53,
               second = x[2].Resize(64) * 0xcd9e8d57;
    x = {High(second) ^ x[1] ^ (Low(key) + round * 0x9e3779b9), Low(second),
         High(first) ^ x[3] ^ (High(key) + round * 0xbb67ae85), Low(first)};
  }
  return Join(x[3], x[2]).Resize(128) << 64 | Join(x[1], x[0]).Resize(128);
}

// Which block of the generator an element is in, and which word of it. The
// words of a block lie `stride` apart.
class Blocks {
 public:
  Blocks(Dims dims, int64_t words, bool three_fry)
      : words_(words), length_(CheckedElementCount(dims)) {
    if (!three_fry || words == 1 || dims.empty() || length_ == 0) return;
    const auto* split =
        absl::c_find_if(dims, [](int64_t size) { return size % 2 == 0; });
    if (split == dims.end()) split = absl::c_max_element(dims);
    stride_ = CheckedElementCount(dims.subspan(split - dims.begin() + 1));
    rows_ = length_ / stride_ / *split;
    length_ = *split;
  }

  int64_t count() const { return rows_ * per_row() * stride_; }
  std::pair<Index, Index> Locate(Indexer& indexer,
                                 const Index& position) const {
    const Coordinates at =
        indexer.Delinearize(position, {rows_, length_, stride_});
    return {Linearize({at[0], indexer.Divide(at[1], words_), at[2]},
                      {rows_, per_row(), stride_}),
            indexer.Remainder(at[1], words_)};
  }

 private:
  int64_t per_row() const { return (length_ + words_ - 1) / words_; }

  int64_t words_, length_, rows_ = 1, stride_ = 1;
};

}  // namespace

void EmitRandomBits(Kernel& kernel) {
  Builder& b = kernel.builder();
  Indexer& indexer = kernel.indexer();
  const Instruction *root = kernel.root(), *state = root->operand(0);
  const Shape shape = LeavesOf(root->shape()).back();
  const bool three_fry =
      root->Get(field::kRngAlgorithm) == RngAlgorithm::kThreeFry;
  const int64_t state_size = state->shape().element_count();
  if (state->type() != ElementType::kU64 || state_size < 2 ||
      state_size > (three_fry ? 2 : 3) || BitWidth(shape.type()) < 8 ||
      IsComplex(shape.type())) {
    kernel.elements().Refuse(root,
                             "rng-bit-generator with this state or this type");
    return;
  }
  const auto word_of_state = [&](int64_t i) {
    return Word(b, kernel.elements().At(state, i));
  };
  const int block_bits = three_fry ? 64 : 128,
            word_bits = BitWidth(shape.type()) == 64 ? 64 : 32;
  const Word key = word_of_state(0);
  Word counter = word_of_state(1).Resize(block_bits);
  // A short state lends its key to the counter.
  if (!three_fry)
    counter = counter | word_of_state(state_size == 3 ? 2 : 0).Resize(128)
                            << 64;

  const Blocks blocks(shape.dims(), block_bits / word_bits, three_fry);
  indexer.Loop(
      {root, 0}, shape.element_count(), {},
      [&](const Index& position, const Values&) {
        const auto [block, word] = blocks.Locate(indexer, position);
        const Word count =
            counter + Word(b, indexer.ToValue(block)).Resize(block_bits);
        const Word bits =
            (three_fry ? ThreeFry(key, count) : Philox(key, count)) >>
            Word(b, indexer.ToValue(word * word_bits)).Resize(block_bits);
        indexer.Store(
            FromBits(b, bits.Resize(BitWidth(shape.type())), shape.type()),
            kernel.results().back(), position);
        return Values();
      });
  if (!root->shape().is_tuple()) return;
  const Word next = counter + blocks.count();
  for (int64_t i = 0; i < state_size; ++i)
    indexer.Store(i == 0 ? key : (next >> 64 * (i - 1)).Resize(64),
                  kernel.results()[0], i);
}

}  // namespace hlopipe::cpu_internal
