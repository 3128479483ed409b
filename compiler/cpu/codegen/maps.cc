// The kernels that compute every element of their results by itself, as
// `linalg.generic`.

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/cpu/codegen/kernel.h"
#include "compiler/cpu/plan/library.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace hlopipe::cpu_internal {
namespace {

using mlir::utils::IteratorType;

// Enough pieces of work for any number of threads to share evenly.
constexpr int64_t kEnoughTasks = 256;
// A vector's worth.
constexpr int64_t kLeastWidth = 8;

// The loops over the results. The outer ones are joined into one, of which each
// thread takes a part.
class ResultLoops {
 public:
  ResultLoops(Kernel& kernel, LoopSite site, int64_t count)
      : kernel_(kernel),
        b_(kernel.builder()),
        site_(site),
        extents_(kernel.indexer().Extents(site, count)) {
    int64_t tasks = extents_[0];
    while (joined_ + 1 < extents_.size() && tasks < kEnoughTasks)
      tasks *= extents_[joined_++];
    const auto [begin, end] = kernel.Share(tasks);
    begin_ = begin;
    for (Value result : kernel.results())
      parts_.push_back(PartOf(result, tasks, end));
  }

  // `body` gets what the results hold, and returns what they are to hold. The
  // steps of `fold`, if there is one, are the loops just outside the innermost.
  using Body = absl::FunctionRef<Values(
      const Index& position, const Index& step, const Values& current)>;
  void Emit(const Fold* fold, Body body) {
    const DimVector steps =
        fold ? kernel_.indexer().Extents(fold->site, fold->steps) : DimVector();
    const size_t first_step = extents_.size() - joined_;
    std::vector<IteratorType> iterators(first_step + 1, IteratorType::parallel);
    iterators.insert(iterators.end() - 1, steps.size(),
                     IteratorType::reduction);
    llvm::SmallVector<mlir::AffineExpr> result_dims, step_dims;
    for (const auto& [d, iterator] : llvm::enumerate(iterators))
      (iterator == IteratorType::parallel ? result_dims : step_dims)
          .push_back(b_.getAffineDimExpr(d));
    const auto map = [&](llvm::ArrayRef<mlir::AffineExpr> dims) {
      return mlir::AffineMap::get(iterators.size(), 0, dims, b_.getContext());
    };
    llvm::SmallVector<mlir::AffineMap> maps(parts_.size(), map(result_dims));
    Values inputs;
    if (fold) {
      inputs.push_back(ShapeCarrier(steps));
      maps.insert(maps.begin(), map(step_dims));
    }
    b_.create<mlir::linalg::GenericOp>(
        inputs, parts_, maps, iterators,
        [&](mlir::OpBuilder&, mlir::Location, mlir::ValueRange elements) {
          Values counters, step_counters;
          for (const auto& [d, iterator] : llvm::enumerate(iterators))
            (iterator == IteratorType::parallel ? counters : step_counters)
                .push_back(b_.create<mlir::linalg::IndexOp>(d));
          b_.create<mlir::linalg::YieldOp>(b_.InScope([&] {
            const Index position = PositionOf(counters);
            return body(position,
                        fold ? kernel_.indexer().Position(fold->site, steps,
                                                          step_counters)
                             : 0,
                        Values(elements.take_back(parts_.size())));
          }));
        });
  }

 private:
  Value View(Value buffer, mlir::OpFoldResult offset,
             llvm::ArrayRef<mlir::OpFoldResult> sizes, Dims strides) {
    return b_.create<mlir::memref::ReinterpretCastOp>(
        buffer, offset, sizes,
        mlir::getAsIndexOpFoldResult(b_.getContext(),
                                     {strides.data(), strides.size()}));
  }

  // This thread's part of a result, in the shape of the loops.
  Value PartOf(Value result, int64_t tasks, Value end) {
    DimVector dims(extents_.begin() + joined_ - 1, extents_.end());
    dims[0] = tasks;
    const DimVector strides = RowMajorStrides(dims);
    llvm::SmallVector<mlir::OpFoldResult> sizes = mlir::getAsIndexOpFoldResult(
        b_.getContext(), {dims.data(), dims.size()});
    if (kernel_.shared_count() == 0)
      return View(result, b_.getIndexAttr(0), sizes, strides);
    sizes[0] = Value(Word(b_, end) - begin_);
    return View(result, Value(Word(b_, begin_) * strides[0]), sizes, strides);
  }

  // linalg takes its trip counts from the shapes of operands. No element of
  // this one is used.
  Value ShapeCarrier(Dims dims) {
    const Value byte = b_.create<mlir::memref::AllocaOp>(
        BufferType(b_.getContext(), ElementType::kU8, 1));
    return View(byte, b_.getIndexAttr(0),
                mlir::getAsIndexOpFoldResult(b_.getContext(),
                                             {dims.data(), dims.size()}),
                DimVector(dims.size(), 0));
  }

  Index PositionOf(const Values& counters) {
    Word task = Word(b_, counters[0]) + begin_;
    Values all(joined_);
    for (size_t d = joined_; d-- > 1; task = task / extents_[d])
      all[d] = task % extents_[d];
    all[0] = task;
    all.append(counters.begin() + 1, counters.end());
    return kernel_.indexer().Position(site_, extents_, all);
  }

  Kernel& kernel_;
  Builder& b_;
  const LoopSite site_;
  const DimVector extents_;
  size_t joined_ = 1;
  Value begin_;
  Values parts_;
};

}  // namespace

void EmitMap(Kernel& kernel) {
  const Instruction* root = kernel.root();
  const LoopSite site = {root, 0};
  const int64_t count = LeavesOf(root->shape())[0].element_count();
  const std::optional<Fold> fold = AsFold(kernel.elements(), root);
  if (!fold || fold->IsUnrolled() || fold->width < kLeastWidth ||
      fold->finish) {
    ResultLoops(kernel, site, count)
        .Emit(nullptr, [&](const Index& position, const Index&, const Values&) {
          return kernel.elements().LeavesAt(root, position);
        });
    return;
  }
  // The results hold the state, so that each step runs along a row of them.
  kernel.indexer().Cut(site, fold->width);
  ResultLoops loops(kernel, site, count);
  loops.Emit(nullptr, [&](const Index&, const Index&, const Values&) {
    return fold->first();
  });
  loops.Emit(&*fold, fold->next);
}

}  // namespace hlopipe::cpu_internal
