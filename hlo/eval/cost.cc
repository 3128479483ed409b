// What kernels take, told from the sizes alone. Estimates may be a small factor
// off, but never in how they grow.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/lane_kernels.h"
#include "hlo/eval/operation.h"

namespace hlopipe::eval_internal {
namespace {

Cost operator+(Cost a, Cost b) { return {a.work + b.work, a.bytes + b.bytes}; }

// Of making `count` elements of `width` bytes.
Cost Elements(double count, double width) { return {count, count * width}; }

Cost ResultCost(Shape shape) {
  Cost cost = Elements(shape.element_count(), ByteWidth(shape.type()));
  for (Shape element : shape.elements()) cost = cost + ResultCost(element);
  return cost;
}

double OperandElements(const Operation& op) {
  double count = 0;
  for (const Literal& value : op.values) count += value.element_count();
  return count;
}

// Of a dense copy of each operand.
Cost OperandCost(const Operation& op) {
  Cost cost;
  for (const Literal& value : op.values)
    cost = cost + Elements(value.element_count(), ByteWidth(value.type()));
  return cost;
}

// Of having operands and result twice over, in elements of `width` bytes.
Cost WidenedCost(const Operation& op, int width) {
  return Elements(OperandElements(op) + ResultCost(op.shape).work, 2 * width);
}

Cost ProductCost(const Operation& op, double depth) {
  return WidenedCost(op, ByteWidth(ComputeType(op.shape.type()))) +
         Cost{.work = depth * op.shape.element_count()};
}

Cost DotCost(const Operation& op) {
  return ProductCost(op, SizeOf(op[0], op.Get(field::kLhsContractingDims)));
}

Cost SortCost(const Literal& array, int64_t dimension) {
  return {SortingWork(array.element_count(), array.dims()[dimension]),
          3.0 * sizeof(int64_t) * array.element_count()};
}

// A length that is no power of two is padded up to four times, in three tables.
Cost FftCost(const Operation& op) {
  Cost cost = WidenedCost(op, sizeof(Complex));
  const double elements = cost.work;
  for (int64_t length : op.Get(field::kFftLength))
    cost = cost + Cost{elements * std::log2(length + 1.0),
                       12.0 * sizeof(Complex) * length};
  return cost;
}

Cost ConvolutionCost(const Operation& op) {
  const double outputs = op.shape.dim(op.Get(field::kDimLabels).output[1]);
  const double depth = op[1].element_count() / outputs;
  const double rows = std::min<double>(kConvolutionBlockRows,
                                       op.shape.element_count() / outputs);
  return ProductCost(op, depth) +
         Elements(rows * depth,
                  sizeof(int64_t) + ByteWidth(ComputeType(op.shape.type())));
}

// Of listing the elements of a window.
Cost WindowCost(const Operation& op) {
  double size = 1;
  for (const WindowDim& dim : op.Get(field::kWindow)) size *= dim.size;
  return Elements(size, sizeof(int64_t));
}

bool KeepsSplat(const Operation& op) {
  if (op.opcode == Opcode::kBitcast || op.opcode == Opcode::kBitcastConvert)
    return BitWidth(op[0].type()) == BitWidth(op.shape.type()) &&
           op[0].is_splat();
  if (RearrangesOperand(op.opcode)) return op[0].is_splat();
  return IsElementwise(op.opcode) &&
         absl::c_all_of(op.values,
                        [](const Literal& x) { return x.is_splat(); });
}

}  // namespace

Cost EstimateCost(const Operation& op) {
  if (KeepsSplat(op)) return Elements(1, ByteWidth(op.shape.type()));
  const Cost result = ResultCost(op.shape);
  switch (op.opcode) {
    case Opcode::kBitcast:
    case Opcode::kBitcastConvert:
    case Opcode::kScatter:
      return result + result + OperandCost(op);
    case Opcode::kConvolution:
      return ConvolutionCost(op);
    case Opcode::kBatchNormGrad:
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormTraining:
      return WidenedCost(op, sizeof(double));
    case Opcode::kCholesky:
    case Opcode::kTriangularSolve:
      return WidenedCost(op, IsComplex(op.shape.type()) ? sizeof(Complex)
                                                        : sizeof(double)) +
             Cost{.work = result.work * op[0].dims().back()};
    case Opcode::kDot:
    case Opcode::kScaledDot:
      return DotCost(op);
    case Opcode::kRaggedDot:
      return DotCost(op) +
             Cost{.work = 1.0 * op[0].element_count() * op[2].dims().back()};
    case Opcode::kFft:
      return FftCost(op);
    case Opcode::kRng:
    case Opcode::kRngBitGenerator:
      return result + Elements(result.work, 2 * sizeof(uint64_t));
    case Opcode::kScan:
      return result + OperandCost(op);
    case Opcode::kSort:
      return result + OperandCost(op) + SortCost(op[0], op.dimensions()[0]);
    case Opcode::kTopK:
      return result + OperandCost(op) + SortCost(op[0], op[0].rank() - 1);
    case Opcode::kDynamicUpdateSlice:
      return op.runtime.budget().IsSoleOwner(op[0]) &&
                     op[0].type() == op.shape.type()
                 ? Cost{.work = 1.0 * op[1].element_count()}
                 : result;
    case Opcode::kGather:
      return result + Cost{.work = 1.0 * op[1].element_count()};
    case Opcode::kIota:
      return result + Elements(op.shape.dim(op.Get(field::kIotaDimension)),
                               sizeof(int64_t) + ByteWidth(op.shape.type()));
    case Opcode::kReduce:
      return result + Elements(OperandElements(op) + result.work,
                               std::max(8, ByteWidth(op[0].type())));
    case Opcode::kReduceWindow:
    case Opcode::kSelectAndScatter:
      return result + OperandCost(op) + WindowCost(op);
    default:
      return result;
  }
}

}  // namespace hlopipe::eval_internal
