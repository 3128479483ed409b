// The kernels that write where their operands tell them to. They run on one
// thread, since two writes may meet.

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
// has at `source`.
void Combine(Kernel& kernel, const Computation* combiner, const Index& position,
             absl::Span<Instruction* const> updates, const Index& source) {
  Builder& b = kernel.builder();
  const std::vector<Shape> results = LeavesOf(kernel.root()->shape()),
                           combined = LeavesOf(combiner->root()->shape());
  const size_t count = results.size();
  Values arguments;
  for (size_t i = 0; i < count; ++i)
    arguments.push_back(
        Convert(b, kernel.indexer().Load(kernel.results()[i], position),
                results[i].type(), combiner->parameter(i)->type()));
  for (size_t i = 0; i < count; ++i)
    arguments.push_back(kernel.elements().At(
        updates[i], source, combiner->parameter(count + i)->type()));
  for (const auto& [i, value] :
       llvm::enumerate(kernel.elements().Apply(combiner, arguments)))
    kernel.indexer().Store(
        Convert(b, value, combined[i].type(), results[i].type()),
        kernel.results()[i], position);
}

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

void EmitSelectAndScatter(Kernel& kernel) {
  Builder& b = kernel.builder();
  Indexer& indexer = kernel.indexer();
  Elements& elements = kernel.elements();
  const Instruction *root = kernel.root(), *operand = root->operand(0),
                    *source = root->operand(1);
  const Computation* select = root->callee(0);
  const ElementType type = select->parameter(0)->type();
  const absl::Span<const WindowDim> window = root->Get(field::kWindow);
  const Dims dims = root->shape().dims();
  const int64_t count = root->shape().element_count();
  const Value init = elements.At(root->operand(2), 0, root->type());
  kernel.ForEach(0, count, [&](const Index& position) {
    indexer.Store(init, kernel.results()[0], position);
  });

  kernel.ForEach(
      1, source->shape().element_count(), [&](const Index& position) {
        const Coordinates at =
            indexer.Delinearize(position, source->shape().dims());
        // The state is where the chosen element is, or -1, and its value.
        const Values none = {b.Int(-1), b.Scalar(Literal::FromInt(type, 0))};
        const Word chosen(
            b,
            indexer.Loop(
                {root, 2}, CheckedElementCount(WindowView(root).sizes()), none,
                [&](const Index& step, const Values& best) {
                  const WindowElement element = ElementOfWindow(
                      indexer, window, dims, at,
                      indexer.Delinearize(step, WindowView(root).sizes()));
                  return b.If(
                      element.exists,
                      [&]() -> Values {
                        const Index place =
                            Linearize(element.coordinates, dims);
                        const Value value = elements.At(operand, place, type);
                        const Word stays =
                            (Word(b, best[0]) != -1) &
                            Widen(b,
                                  elements.Apply(select, {best[1], value})[0],
                                  ElementType::kPred);
                        return {
                            b.Select(stays, best[0], indexer.ToValue(place)),
                            b.Select(stays, best[1], value)};
                      },
                      [&] { return best; });
                })[0]);
        b.If(chosen != -1, [&] {
          Combine(kernel, root->callee(1), Index(chosen, count),
                  root->operands().subspan(1, 1), position);
        });
      });
}

}  // namespace hlopipe::cpu_internal
