// The kernels that compute their results element by element: as
// `linalg.generic`, or in strips where that would be slow.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/cpu/codegen/kernel.h"
#include "compiler/cpu/plan/library.h"
#include "hlo/ir/dim_lists.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace hlopipe::cpu_internal {
namespace {

using mlir::utils::IteratorType;

// Enough pieces of work for any number of threads to share evenly.
constexpr int64_t kEnoughTasks = 256;
// A vector's worth.
constexpr int64_t kLeastWidth = 8;
// The widest strips.
constexpr int64_t kFoldStrip = 512, kTransposeStrip = 32;
// The longest row of results that is sure to stay in the first cache.
constexpr int64_t kCachedRow = 2048;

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

void StoreElement(Kernel& kernel, const Index& position) {
  for (const auto& [leaf, result] :
       llvm::zip(kernel.elements().LeavesAt(kernel.root(), position),
                 kernel.results()))
    kernel.indexer().Store(leaf, result, position);
}

// The state of a fold for `width` neighbours, on the stack, so that each step
// can run along them.
class Strip {
 public:
  Strip(Kernel& kernel, const Fold& fold, int64_t width)
      : kernel_(kernel), fold_(fold), width_(width), first_(fold.first()) {
    for (Value leaf : first_)
      state_.push_back(kernel.builder().create<mlir::memref::AllocaOp>(
          mlir::MemRefType::get({width}, leaf.getType())));
  }

  void Reset() {
    Fill(state_, 0, [&](const Index&) { return first_; });
  }
  // `start` is the position of the first neighbour in the results.
  void Step(const Index& start, const Index& step) {
    Fill(state_, 0,
         [&](const Index& i) { return fold_.next(start + i, step, Load(i)); });
  }
  void WriteResults(const Index& start) {
    Fill(kernel_.results(), start, [&](const Index& i) {
      return fold_.finish ? fold_.finish(Load(i)) : Load(i);
    });
  }

 private:
  Values Load(const Index& i) {
    return llvm::map_to_vector<4>(state_, [&](Value buffer) {
      return kernel_.indexer().Load(buffer, i);
    });
  }
  void Fill(const Values& buffers, const Index& start,
            absl::FunctionRef<Values(const Index&)> element) {
    kernel_.ForEach(2, width_, [&](const Index& i) {
      for (const auto& [leaf, buffer] : llvm::zip(element(i), buffers))
        kernel_.indexer().Store(leaf, buffer, start + i);
    });
  }

  Kernel& kernel_;
  const Fold& fold_;
  const int64_t width_;
  const Values first_;
  Values state_;
};

// For a fold whose state is wider than its result.
void EmitFoldInStrips(Kernel& kernel, const Fold& fold, int64_t count,
                      int64_t width) {
  Strip strip(kernel, fold, width);
  kernel.ForEachTask(
      {count / fold.width, fold.width / width}, [&](const Coordinates& at) {
        const Index start = at[0] * fold.width + at[1] * width;
        strip.Reset();
        kernel.ForEach(1, fold.steps,
                       [&](const Index& step) { strip.Step(start, step); });
        strip.WriteResults(start);
      });
}

// Each element is one step on from its neighbour: the step that reads its own
// place.
void EmitCumulative(Kernel& kernel, const Fold& fold, Cumulative cumulative) {
  const Dims dims = kernel.root()->operand(0)->shape().dims();
  const int64_t length = dims[cumulative.dimension],
                stride = RowMajorStrides(dims)[cumulative.dimension],
                width = StripWidth(stride, kFoldStrip);
  Strip strip(kernel, fold, width);
  kernel.ForEachTask(
      {CheckedElementCount(dims.first(cumulative.dimension)), stride / width},
      [&](const Coordinates& at) {
        strip.Reset();
        kernel.ForEach(1, length, [&](const Index& i) {
          const Index start =
              (at[0] * length + (cumulative.backwards ? length - 1 - i : i)) *
                  stride +
              at[1] * width;
          strip.Step(start, cumulative.backwards ? 0 : length - 1);
          strip.WriteResults(start);
        });
      });
}

// The dimension of the result along which a transpose reads neighbours, if they
// end so far apart that the cache would have lost one before the next is
// wanted.
std::optional<int64_t> DistantNeighbours(const Instruction* value, Dims dims) {
  constexpr int64_t kFar = 256, kCached = 1 << 16;
  if (value->is(Opcode::kFusion)) {
    for (const Instruction* member : value->callee()->instructions()) {
      if (member->is(Opcode::kFusion)) continue;
      if (const std::optional<int64_t> d = DistantNeighbours(member, dims))
        return d;
    }
  }
  if (!value->is(Opcode::kTranspose) || value->shape().dims() != dims ||
      value->shape().element_count() < kCached)
    return std::nullopt;
  const Dims order = value->dimensions();
  const int64_t d = std::ranges::max_element(order) - order.begin();
  if (dims[d] < kLeastWidth || RowMajorStrides(dims)[d] < kFar)
    return std::nullopt;
  return d;
}

// Goes down dimension `d` in strips of the last dimension, which uses up each
// cache line that it reads.
void EmitMapInStrips(Kernel& kernel, int64_t d, int64_t width) {
  const Dims dims = kernel.root()->shape().dims();
  const int64_t stride = RowMajorStrides(dims)[d];
  kernel.ForEachTask({CheckedElementCount(dims.first(d)), stride / dims.back(),
                      dims.back() / width},
                     [&](const Coordinates& at) {
                       const Index start = at[0] * (dims[d] * stride) +
                                           at[1] * dims.back() + at[2] * width;
                       kernel.ForEach(2, dims[d], [&](const Index& row) {
                         kernel.ForEach(3, width, [&](const Index& i) {
                           StoreElement(kernel, start + row * stride + i);
                         });
                       });
                     });
}

// Each row has a loop for each stretch between two breaks. Threads share the
// rows, or else the only one.
void EmitMapInStretches(Kernel& kernel, LoopSite site, int64_t count) {
  Builder& b = kernel.builder();
  Indexer& indexer = kernel.indexer();
  const DimVector extents = indexer.Extents(site, count);
  const int64_t width = extents.back();
  const auto emit_row = [&](const Index& start, Value begin, Value end) {
    int64_t first = 0;
    for (const int64_t last : indexer.breaks()) {
      const auto within = [&](Value bound, int64_t otherwise) -> Value {
        if (!bound) return b.Int(otherwise);
        const Word own = Word(b, bound).Min(last) - first;
        return own.Unless(own.IsNegative(), 0);
      };
      const Value from = within(begin, 0), to = within(end, last - first);
      if (!begin && last - first == 1) {
        StoreElement(kernel, start + first);
      } else {
        b.For(from, to, 1, {}, [&](Value i, const Values&) {
          return StoreElement(kernel, start + first + Index(i, last - first)),
                 Values();
        });
      }
      first = last;
    }
  };
  if (extents.size() == 1) {
    const auto [begin, end] = kernel.Share(width);
    return kernel.shared_count() > 0 ? emit_row(0, begin, end)
                                     : emit_row(0, {}, {});
  }
  const Dims rows = Dims(extents).first(extents.size() - 1);
  kernel.ForEachTask(rows, [&](const Coordinates& at) {
    emit_row(Linearize(at, rows) * width, {}, {});
  });
}

// Asks for a better innermost loop in the next generation, if there is one.
void ImproveInnerLoop(Kernel& kernel, LoopSite site, int64_t count) {
  constexpr int64_t kLeastCount = 1 << 11, kLeastStretch = 16, kMostCode = 512;
  constexpr size_t kMostBreaks = 7;
  Indexer& indexer = kernel.indexer();
  if (indexer.found_new_cuts() || count < kLeastCount) return;
  const int64_t width = indexer.Extents(site, count).back();
  std::vector<int64_t> breaks(indexer.Boundaries(site).begin(),
                              indexer.Boundaries(site).end());
  const Instruction* instruction = kernel.instruction();
  const int64_t members =
      instruction == kernel.root() ? 1 : instruction->callee()->size();
  if (!breaks.empty() && breaks.size() <= kMostBreaks &&
      width >= 2 * kLeastStretch && members * std::ssize(breaks) <= kMostCode) {
    breaks.push_back(width);
    return indexer.Break(std::move(breaks));
  }
  // A loop whose length only the run knows needs its code twice: for vectors,
  // and for the rest. So threads share blocks of whole vectors.
  constexpr int64_t kLongestBlock = 512, kShortestBlock = 128;
  if (kernel.shared_count() != count || count < 32 * kLongestBlock) return;
  for (int64_t block = kLongestBlock; block >= kShortestBlock;
       block -= kLeastWidth) {
    if (count % block == 0) return indexer.Cut(site, block);
  }
}

}  // namespace

void EmitMap(Kernel& kernel) {
  const Instruction* root = kernel.root();
  if (const std::optional<int64_t> d =
          DistantNeighbours(kernel.instruction(), root->shape().dims())) {
    const int64_t width =
        StripWidth(root->shape().dims().back(), kTransposeStrip);
    if (width >= kLeastWidth) return EmitMapInStrips(kernel, *d, width);
  }
  const LoopSite site = {root, 0};
  const int64_t count = LeavesOf(root->shape())[0].element_count();
  const std::optional<Fold> fold = AsFold(kernel.elements(), root);
  if (const std::optional<Cumulative> cumulative = AsCumulative(root);
      fold && cumulative)
    return EmitCumulative(kernel, *fold, *cumulative);
  int64_t width = fold && !fold->IsUnrolled() ? fold->width : 1;
  if (fold && fold->finish) width = StripWidth(width, kFoldStrip);
  if (width < kLeastWidth) {
    if (count == 1) return StoreElement(kernel, 0);
    if (!kernel.indexer().breaks().empty())
      return EmitMapInStretches(kernel, site, count);
    ResultLoops(kernel, site, count)
        .Emit(nullptr,
              [&](const Index& position, const Index&, const Values& old) {
                // LLVM could not tell that an operand which the result
                // overwrites is read at the same position, and would not
                // vectorize.
                kernel.elements().Rebind(kernel.results()[0], old[0]);
                return kernel.elements().LeavesAt(root, position);
              });
    if (!fold || fold->IsUnrolled()) ImproveInnerLoop(kernel, site, count);
    return;
  }
  if (fold->finish) return EmitFoldInStrips(kernel, *fold, count, width);
  // The results hold the state, so that each step runs along a row of them.
  if (const int64_t part = StripWidth(width, kCachedRow);
      part >= kCachedRow / 8)
    width = part;
  kernel.indexer().Cut(site, width);
  ResultLoops loops(kernel, site, count);
  loops.Emit(nullptr, [&](const Index&, const Index&, const Values&) {
    return fold->first();
  });
  loops.Emit(&*fold, fold->next);
}

}  // namespace hlopipe::cpu_internal
