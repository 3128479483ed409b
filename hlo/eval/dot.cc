// Dots, as batches of matrix products in the compute type of the result.

#include "hlo/ops/dot.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/lane_kernels.h"
#include "hlo/eval/lane_program.h"
#include "hlo/eval/matmul.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::eval_internal {
namespace {

// The operands as [batch, rows, depth] and [group, batch, depth, columns].
struct Matrices {
  Matrices(const Operation& op, const Literal& left, const Literal& right)
      : of_lhs(op.properties, 0, left.rank()) {
    const ElementType type = ComputeType(op.shape.type());
    const DotRoles of_rhs(op.properties, 1, right.rank());
    lhs = Convert(Transpose(left, JoinDims({of_lhs.batch, of_lhs.free,
                                            of_lhs.contracting})),
                  type)
              .Dense();
    rhs = Convert(Transpose(right, JoinDims({of_rhs.groups, of_rhs.batch,
                                             of_rhs.contracting, of_rhs.free})),
                  type)
              .Dense();
    sum = NewZeros(type, op.shape.dims());
    batches = SizeOf(left, of_lhs.batch);
    rows = SizeOf(left, of_lhs.free);
    depth = SizeOf(left, of_lhs.contracting);
    columns = SizeOf(right, of_rhs.free);
  }

  MatrixProduct Product(int64_t batch) const {
    return {.rows = rows,
            .depth = depth,
            .columns = columns,
            .lhs = {batch * rows * depth, depth},
            .rhs = {batch * depth * columns, columns},
            .sum = {batch * rows * columns, columns}};
  }

  // The part of a product that has only `count` of its rows, and the right
  // operand of `group`.
  MatrixProduct RowGroup(int64_t batch, int64_t group, int64_t first,
                         int64_t count) const {
    MatrixProduct product = Product(batch);
    product.rows = count;
    product.lhs.offset += first * depth;
    product.rhs.offset += group * batches * depth * columns;
    product.sum.offset += first * columns;
    return product;
  }

  // The part that has only `count` of its terms, and the sum of `group`.
  MatrixProduct DepthGroup(int64_t batch, int64_t group, int64_t first,
                           int64_t count) const {
    MatrixProduct product = Product(batch);
    product.depth = count;
    product.lhs.offset += first;
    product.rhs.offset += first * columns;
    product.sum.offset += group * batches * rows * columns;
    return product;
  }

  DotRoles of_lhs;
  Literal lhs, rhs, sum;
  int64_t batches, rows, depth, columns;
};

Literal Dot(const Operation& op, const Literal& lhs, const Literal& rhs) {
  Matrices matrices(op, lhs, rhs);
  for (int64_t i = 0; i < matrices.batches; ++i)
    AddProduct(matrices.Product(i), matrices.lhs, matrices.rhs, matrices.sum);
  return matrices.sum;
}

// Each element of `scale` applies to a block of `array`.
Literal Scaled(const Literal& array, const Literal& scale, ElementType type) {
  if (array.element_count() == 0) return array;
  const DimVector strides = StridesOf(scale);
  DimVector dims;
  View view;
  for (int64_t d = 0; d < scale.rank(); ++d) {
    dims.insert(dims.end(),
                {scale.dims()[d], array.dims()[d] / scale.dims()[d]});
    view.strides.insert(view.strides.end(), {strides[d], 0});
  }
  LaneProgram program;
  program.AddOutput(*program.AddOperation(
      Opcode::kMultiply, type, {},
      {program.Convert(program.AddInput(array.type()), type),
       program.Convert(program.AddInput(scale.type()), type)}));
  return program.Map({array, Extract(scale, dims, view)}, array.dims());
}

}  // namespace

Literal EvaluateDot(const Operation& op) { return Dot(op, op[0], op[1]); }

Literal EvaluateScaledDot(const Operation& op) {
  const ElementType type = ComputeType(op.shape.type());
  return Dot(op, Scaled(op[0], op[2], type), Scaled(op[1], op[3], type));
}

// What lies past the last group adds nothing.
Literal EvaluateRaggedDot(const Operation& op) {
  const int64_t ragged = op.Get(field::kLhsRaggedDims)[0];
  if (absl::c_linear_search(op.Get(field::kLhsBatchDims), ragged))
    return EvaluateDot(op);
  Matrices matrices(op, op[0], op[1]);
  const Literal& sizes = op[2];
  if (sizes.element_count() == 0 || op[0].element_count() == 0)
    return matrices.sum;
  const bool in_depth =
      absl::c_linear_search(matrices.of_lhs.contracting, ragged);
  const Dims peers =
      in_depth ? matrices.of_lhs.contracting : Dims(matrices.of_lhs.free);
  const size_t place = absl::c_find(peers, ragged) - peers.begin();
  const int64_t outer = SizeOf(op[0], peers.first(place));
  const int64_t inner = SizeOf(op[0], peers.subspan(place + 1));
  const int64_t length = op[0].dims()[ragged];
  const int64_t listed = sizes.dims().back();
  const int64_t groups = std::min(
      listed, in_depth ? listed : SizeOf(op[1], op.Get(field::kRhsGroupDims)));
  for (int64_t line = 0; line < matrices.batches * outer; ++line) {
    // One list of sizes may serve every line.
    const int64_t list = line % (sizes.element_count() / listed) * listed;
    for (int64_t group = 0, start = 0; group < groups; ++group) {
      const int64_t size = ClampedIndex(sizes, list + group, 0, length - start);
      const int64_t first = (line % outer * length + start) * inner;
      AddProduct(
          in_depth
              ? matrices.DepthGroup(line / outer, group, first, size * inner)
              : matrices.RowGroup(line / outer, group, first, size * inner),
          matrices.lhs, matrices.rhs, matrices.sum);
      start += size;
    }
  }
  return matrices.sum;
}

}  // namespace hlopipe::eval_internal
