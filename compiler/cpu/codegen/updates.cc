// The kernels that write where their operands tell them to. Two writes that
// may meet are on one thread.

#include <cstdint>

#include "compiler/cpu/codegen/kernel.h"
#include "compiler/cpu/codegen/movement.h"
#include "compiler/cpu/codegen/numbers.h"
#include "compiler/cpu/plan/library.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/ops/window.h"

namespace hlopipe::cpu_internal {
namespace {

// Combines the elements of the results at `position` with those that `updates`
// has at `source`, unless there is a `condition` that does not hold.
void Combine(Kernel& kernel, const Computation* combiner, const Index& position,
             absl::Span<Instruction* const> updates, const Index& source,
             Value condition = {}) {
  Builder& b = kernel.builder();
  const std::vector<Shape> results = LeavesOf(kernel.root()->shape()),
                           combined = LeavesOf(combiner->root()->shape());
  const size_t count = results.size();
  Values old, arguments;
  for (size_t i = 0; i < count; ++i) {
    old.push_back(kernel.indexer().Load(kernel.results()[i], position));
    arguments.push_back(
        Convert(b, old[i], results[i].type(), combiner->parameter(i)->type()));
  }
  for (size_t i = 0; i < count; ++i)
    arguments.push_back(kernel.elements().At(
        updates[i], source, combiner->parameter(count + i)->type()));
  for (const auto& [i, value] :
       llvm::enumerate(kernel.elements().Apply(combiner, arguments))) {
    const Value made = Convert(b, value, combined[i].type(), results[i].type());
    kernel.indexer().Store(condition ? b.Select(condition, made, old[i]) : made,
                           kernel.results()[i], position);
  }
}

// The window does not move along the first dimensions, which threads share, nor
// along the last ones, which a strip of neighbours takes in step.
class SelectAndScatter {
 public:
  explicit SelectAndScatter(Kernel& kernel)
      : kernel_(kernel),
        indexer_(kernel.indexer()),
        b_(kernel.builder()),
        root_(kernel.root()),
        type_(root_->callee(0)->parameter(0)->type()) {
    constexpr int64_t kLeastWidth = 8, kWidestStrip = 256;
    const WindowView window(root_);
    const Dims dims = root_->shape().dims();
    size_t first = 0, last = dims.size();
    while (last > 0 && window.IsPointwise(last - 1)) --last;
    width_ = StripWidth(CheckedElementCount(dims.subspan(last)), kWidestStrip);
    if (width_ < kLeastWidth) width_ = 1;
    while (first < last && window.IsPointwise(first)) ++first;
    outer_ = CheckedElementCount(dims.first(first));
    inner_ = CheckedElementCount(dims.subspan(last));
    window_ = window.dims().subspan(first, last - first);
    sizes_ = dims.subspan(first, last - first);
    places_ = root_->operand(1)->shape().dims().subspan(first, last - first);
    for (const WindowDim& dim : window_) window_sizes_.push_back(dim.size);
    steps_ = CheckedElementCount(window_sizes_);
    step_type_ = b_.getIntegerType(steps_ >> 31 == 0 ? 32 : 64);
  }

  void Emit() {
    chosen_ = b_.create<mlir::memref::AllocaOp>(
        mlir::MemRefType::get({width_}, step_type_));
    best_ = b_.create<mlir::memref::AllocaOp>(
        BufferType(b_.getContext(), type_, width_));
    const Value init =
        kernel_.elements().At(root_->operand(2), 0, root_->type());
    const int64_t size = CheckedElementCount(sizes_) * inner_,
                  places = CheckedElementCount(places_);
    kernel_.ForEachTask({outer_}, [&](const Coordinates& task) {
      kernel_.ForEach(0, size, [&](const Index& i) {
        indexer_.Store(init, kernel_.results()[0], task[0] * size + i);
      });
      kernel_.ForEach(1, places, [&](const Index& place) {
        kernel_.ForEach(2, inner_ / width_, [&](const Index& strip) {
          const Coordinates at = indexer_.Delinearize(place, places_);
          const Index start = task[0] * size + strip * width_;
          Select(at, start);
          Scatter(at, start,
                  (task[0] * places + place) * inner_ + strip * width_);
        });
      });
    });
  }

 private:
  // Runs `body` with the position of each neighbour's element under one step of
  // the window, unless that is padding.
  void ForEachLane(
      const Coordinates& at, const Index& start, const Index& step,
      absl::FunctionRef<void(const Index& lane, const Index& position)> body) {
    const WindowElement element =
        ElementOfWindow(indexer_, window_, sizes_, at,
                        indexer_.Delinearize(step, window_sizes_));
    b_.If(element.exists, [&] {
      kernel_.ForEach(4, width_, [&](const Index& lane) {
        body(lane,
             start + Linearize(element.coordinates, sizes_) * inner_ + lane);
      });
    });
  }

  Value AsStep(const Index& step) {
    return b_.Resize(indexer_.ToValue(step), step_type_, /*is_signed=*/true);
  }

  // Leaves for each neighbour the step that it chose, or -1.
  void Select(const Coordinates& at, const Index& start) {
    Elements& elements = kernel_.elements();
    kernel_.ForEach(4, width_, [&](const Index& lane) {
      indexer_.Store(AsStep(-1), chosen_, lane);
      indexer_.Store(b_.Scalar(Literal::FromInt(type_, 0)), best_, lane);
    });
    kernel_.ForEach(3, steps_, [&](const Index& step) {
      ForEachLane(at, start, step, [&](const Index& lane, const Index& place) {
        const Value value = elements.At(root_->operand(0), place, type_),
                    best = indexer_.Load(best_, lane);
        const Word chosen(b_, indexer_.Load(chosen_, lane)),
            wins(b_,
                 Widen(b_, elements.Apply(root_->callee(0), {best, value})[0],
                       ElementType::kPred));
        const Word stays = (chosen != -1) & wins;
        indexer_.Store(b_.Select(stays, chosen, AsStep(step)), chosen_, lane);
        indexer_.Store(b_.Select(stays, best, value), best_, lane);
      });
    });
  }

  void Scatter(const Coordinates& at, const Index& start, const Index& source) {
    const auto scatter = [&](const Index& step) {
      ForEachLane(at, start, step, [&](const Index& lane, const Index& place) {
        Combine(kernel_, root_->callee(1), place,
                root_->operands().subspan(1, 1), source + lane,
                Word(b_, indexer_.Load(chosen_, lane)) == AsStep(step));
      });
    };
    if (width_ > 1) return kernel_.ForEach(3, steps_, scatter);
    const Word chosen(b_, indexer_.Load(chosen_, 0));
    b_.If(chosen != -1, [&] {
      scatter(Index(b_.Resize(chosen, b_.getIndexType(), /*is_signed=*/true),
                    steps_));
    });
  }

  Kernel& kernel_;
  Indexer& indexer_;
  Builder& b_;
  const Instruction* root_;
  const ElementType type_;
  // The sizes of the first and the last dimensions, and that of a strip.
  int64_t outer_, inner_, width_;
  // Of the dimensions between them: the window, the operand and the source.
  absl::Span<const WindowDim> window_;
  Dims sizes_, places_;
  DimVector window_sizes_;
  int64_t steps_;
  Type step_type_;
  Value chosen_, best_;
};

}  // namespace

void EmitDynamicUpdateSlice(Kernel& kernel) {
  const Instruction *root = kernel.root(), *update = root->operand(1);
  const Dims dims = root->shape().dims(), sizes = update->shape().dims();
  const Index start =
      Linearize(DynamicStarts(kernel.elements(), root, sizes), dims);
  kernel.ForEach(0, update->shape().element_count(),
                 [&](const Index& position) {
                   const Value value =
                       kernel.elements().At(update, position, root->type());
                   kernel.indexer().Store(
                       value, kernel.results()[0],
                       start + kernel.indexer().Restride(
                                   position, sizes, RowMajorStrides(dims)));
                 });
}

void EmitScatter(Kernel& kernel) {
  Builder& b = kernel.builder();
  Indexer& indexer = kernel.indexer();
  const Instruction* scatter = kernel.root();
  const GatherScatterView view(scatter);
  if (view.stack_shape().is_empty_array()) return;

  const Instruction* indices = view.indices();
  const GatherScatterRoles roles = view.roles();
  const Dims dims = view.operand_shape().dims(),
             update_dims = view.stack_shape().dims();
  const DimVector update_strides = RowMajorStrides(update_dims),
                  batch_sizes = Pick(update_dims, roles.batch),
                  window_sizes = Pick(update_dims, roles.window);
  // How many places there are for a window.
  DimVector room = view.WindowSizes();
  for (size_t d = 0; d < room.size(); ++d) room[d] = dims[d] - room[d] + 1;

  kernel.ForEach(0, CheckedElementCount(batch_sizes), [&](const Index& which) {
    const Coordinates batch = indexer.Delinearize(which, batch_sizes);
    Coordinates start(dims.size());
    Value fits = b.Bool(true);
    for (const auto& [i, d] : llvm::enumerate(roles.operand_batching))
      start[d] = batch[roles.BatchPositionOf(i)];
    for (const auto& [k, d] : llvm::enumerate(roles.indexed)) {
      const Value stored = IndexComponent(kernel.elements(), indices,
                                          roles.index_vector, batch, k);
      const Word index(
          b, b.Resize(stored, b.getIndexType(), IsSigned(indices->type())));
      fits = b.And(fits, index < room[d]);
      start[d] = Index(index, room[d]);
    }
    b.If(fits, [&] {
      kernel.ForEach(
          1, CheckedElementCount(window_sizes), [&](const Index& step) {
            const Index target =
                Linearize(start, dims) +
                indexer.Restride(step, window_sizes,
                                 Pick(RowMajorStrides(dims), roles.spanned));
            const Index window = indexer.Restride(
                which, batch_sizes, Pick(update_strides, roles.batch));
            Combine(
                kernel, scatter->callee(), target, view.updates(),
                window + indexer.Restride(step, window_sizes,
                                          Pick(update_strides, roles.window)));
          });
    });
  });
}

void EmitSelectAndScatter(Kernel& kernel) { SelectAndScatter(kernel).Emit(); }

}  // namespace hlopipe::cpu_internal
