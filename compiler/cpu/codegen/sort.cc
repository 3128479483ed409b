// The kernel for sort and topk: a merge sort of positions with the comparator
// inlined, or an insertion sort if few are kept. It is stable, and stays in
// bounds whatever the comparator answers.

#include <bit>
#include <cstdint>

#include "compiler/cpu/codegen/kernel.h"
#include "compiler/cpu/codegen/numbers.h"
#include "compiler/cpu/codegen/scalar_ops.h"

namespace hlopipe::cpu_internal {
namespace {

// One row of the operands, with two arrays of positions in it, which take turns
// as the source of a merge.
class Row {
 public:
  Row(Kernel& kernel, Value scratch, const Index& number, int64_t length,
      int64_t stride)
      : kernel_(kernel),
        indexer_(kernel.indexer()),
        b_(kernel.builder()),
        root_(kernel.root()),
        scratch_(scratch),
        orders_(number * (2 * length)),
        outer_(indexer_.Divide(number, stride)),
        inner_(indexer_.Remainder(number, stride)),
        length_(length),
        kept_(root_->is(Opcode::kTopK) ? root_->Get(field::kK) : length),
        stride_(stride) {}

  void Sort() {
    constexpr int64_t kMostToInsert = 64;
    const int64_t sorted = kept_ <= kMostToInsert && kept_ <= length_ / 8
                               ? SortByInserting()
                               : SortByMerging();
    Count(kept_, [&](Value i) {
      const Value from = Order(Word(b_, i) + sorted);
      for (const auto& [k, result] : llvm::enumerate(kernel_.results())) {
        const Type type =
            mlir::cast<mlir::MemRefType>(result.getType()).getElementType();
        indexer_.Store(k < root_->num_operands()
                           ? Element(k, from)
                           : b_.Resize(from, type, /*is_signed=*/true),
                       result, Position(i, kept_));
      }
    });
  }

 private:
  void Count(int64_t count, absl::FunctionRef<void(Value)> body) {
    const Value zero = b_.Int(0);
    b_.For(zero, b_.Int(count), 1, {},
           [&](Value i, const Values&) { return body(i), Values(); });
  }

  Index Position(Value i, int64_t length) const {
    return (outer_ * length + Index(i, length)) * stride_ + inner_;
  }
  Value Element(size_t operand, Value i) {
    return kernel_.elements().At(root_->operand(operand), Position(i, length_));
  }
  Value Order(Word slot) {
    return b_.Resize(
        indexer_.Load(scratch_, orders_ + Index(slot, 2 * length_)),
        b_.getIndexType(), /*is_signed=*/true);
  }
  void SetOrder(Word slot, Value i) {
    indexer_.Store(b_.Resize(i, b_.getI64Type(), /*is_signed=*/true), scratch_,
                   orders_ + Index(slot, 2 * length_));
  }

  Value ComesBefore(Value i, Value j) {
    Values pairs;
    for (size_t k = 0; k < root_->num_operands(); ++k)
      pairs.append({Element(k, i), Element(k, j)});
    if (root_->is(Opcode::kTopK)) {
      return EmitComparison(
          b_, root_->Get(field::kLargest) ? Direction::kGt : Direction::kLt,
          /*in_total_order=*/true, root_->operand(0)->type(), pairs[0],
          pairs[1]);
    }
    for (size_t k = 0; k < pairs.size(); ++k)
      pairs[k] = Convert(b_, pairs[k], root_->operand(k / 2)->type(),
                         root_->callee()->parameter(k)->type());
    return Widen(b_, kernel_.elements().Apply(root_->callee(), pairs)[0],
                 ElementType::kPred);
  }

  // These two return the slot at which the sorted positions begin.
  int64_t SortByMerging() {
    Count(length_, [&](Value i) { SetOrder(Word(b_, i), i); });
    const int passes = std::bit_width(static_cast<uint64_t>(length_ - 1));
    Count(passes, [&](Value pass) { MergeRuns(Word(b_, pass)); });
    return passes % 2 * length_;
  }

  // Most elements lose against the last that is kept, and cost no more.
  int64_t SortByInserting() {
    Count(kept_, [&](Value i) { SetOrder(Word(b_, i), i); });
    Count(length_, [&](Value i) {
      const Value last = Order(Word(b_, b_.Int(kept_ - 1)));
      b_.If((Word(b_, i) < kept_) | ComesBefore(i, last),
            [&] { Insert(Word(b_, i)); });
    });
    return 0;
  }

  // Those that it comes before each move on by one slot.
  void Insert(Word i) {
    const Value zero = b_.Int(0);
    b_.For(zero, (i + 1).Min(kept_), 1, {i},
           [&](Value slot, const Values& carried) -> Values {
             const Value held = Order(Word(b_, slot));
             const Word moves = (i == slot) | ComesBefore(i, held);
             SetOrder(Word(b_, slot), b_.Select(moves, carried[0], held));
             return {b_.Select(moves, held, carried[0])};
           });
  }

  // Merges each pair of neighbouring runs of 2^pass, as far as elements may be
  // kept.
  void MergeRuns(Word pass) {
    const Word from = (pass & 1) * length_, to = (~pass & 1) * length_,
               run = Word(b_, b_.Int(1)) << pass;
    const Value zero = b_.Int(0);
    b_.For(zero, ((run * 2 + (length_ - 1)) >> pass) >> 1, 1, {},
           [&](Value pair, const Values&) {
             const Word first = run * 2 * pair,
                        middle = (first + run).Min(length_),
                        end = (middle + run).Min(length_);
             b_.For(
                 first, end.Min(first + kept_), 1, {first, middle},
                 [&](Value next, const Values& heads) -> Values {
                   const Word i(b_, heads[0]), j(b_, heads[1]);
                   // A run that is used up is read where something was written,
                   // which spares a branch.
                   const Value left = Order(from + i),
                               right = Order(from + j.Unless(j == end, first));
                   const Word takes_right =
                       (i == middle) | ((j < end) & ComesBefore(right, left));
                   SetOrder(to + next, b_.Select(takes_right, right, left));
                   return {(i + 1).Unless(takes_right, i),
                           j.Unless(takes_right, j + 1)};
                 });
             return Values();
           });
  }

  Kernel& kernel_;
  Indexer& indexer_;
  Builder& b_;
  const Instruction* root_;
  const Value scratch_;
  const Index orders_, outer_, inner_;
  const int64_t length_, kept_, stride_;
};

}  // namespace

void EmitSort(Kernel& kernel, Value scratch) {
  const Instruction* root = kernel.root();
  const Shape shape = root->operand(0)->shape();
  const int64_t dimension =
      root->is(Opcode::kTopK) ? shape.rank() - 1 : root->dimensions()[0];
  const int64_t length = shape.dim(dimension),
                rows = shape.element_count() / length;
  const auto [begin, end] = kernel.Share(rows);
  kernel.builder().For(begin, end, 1, {}, [&](Value row, const Values&) {
    Row(kernel, scratch, Index(row, rows), length,
        CheckedElementCount(shape.dims().subspan(dimension + 1)))
        .Sort();
    return Values();
  });
}

}  // namespace hlopipe::cpu_internal
