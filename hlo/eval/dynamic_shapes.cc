#include "hlo/eval/dynamic_shapes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/module.h"
#include "hlo/ops/dynamic_sizes.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/ops/reshape_groups.h"
#include "hlo/verify/shape_inference.h"

namespace hlopipe::eval_internal {
namespace {

using enum Opcode;

constexpr int64_t kAnySize = std::numeric_limits<int64_t>::max();

bool IsUnbounded(Shape array) {
  return absl::c_linear_search(array.dims(), kUnboundedSize);
}

// The shape that operand `i` is declared with.
Shape Declared(const Operation& op, size_t i) {
  return op.operands.empty() ? op[i].GetShape(op.shape.context())
                             : op.operands[i]->shape();
}

DimVector SizesOf(const Literal& array) {
  return {array.dims().begin(), array.dims().end()};
}

// Cuts operand `i` to `dims`, or pads it with zeros.
absl::Status ResizeOperand(const Operation& op, size_t i, Dims dims) {
  if (op[i].dims() == dims) return absl::OkStatus();
  const double count = CheckedElementCount(dims);
  HLOPIPE_RETURN_IF_ERROR(
      op.runtime.budget().Charge({count, count * ByteWidth(op[i].type())}));
  op.values[i] = Resize(op[i], dims);
  return absl::OkStatus();
}

// Holds instructions that stand in for operands.
class Scratch {
 public:
  Instruction* Add(const InstructionSpec& spec) {
    return module_.AddInstruction(computation_, spec);
  }

 private:
  Module module_{"operands"};
  Computation* const computation_ = module_.AddComputation("operands");
};

// --- Making the operands suit each other.

// As in XLA, a dynamic dimension of size 1 is repeated to match another dynamic
// one. Otherwise the smallest size holds.
absl::Status FitElementwiseOperands(const Operation& op) {
  DimVector dims(op.shape.rank(), kAnySize);
  for (int64_t d = 0; d < op.shape.rank(); ++d) {
    bool has_one = false, has_other = false;
    for (size_t i = 0; i < op.values.size(); ++i) {
      if (op[i].rank() == 0) continue;
      const bool is_dynamic = Declared(op, i).is_dynamic_dim(d);
      const bool repeats = is_dynamic && op[i].dims()[d] == 1;
      has_one |= repeats;
      has_other |= is_dynamic && !repeats;
      if (!repeats) dims[d] = std::min(dims[d], op[i].dims()[d]);
    }
    if (has_one && !has_other) dims[d] = std::min<int64_t>(dims[d], 1);
  }
  const double count = CheckedElementCount(dims);
  if (count < 0) return InvalidArgument("at run time its result is too large");
  for (Literal& value : op.values) {
    if (value.rank() == 0 || value.dims() == dims) continue;
    HLOPIPE_RETURN_IF_ERROR(
        op.runtime.budget().Charge({count, count * ByteWidth(value.type())}));
    View view = {StridesOf(value)};
    for (int64_t d = 0; d < value.rank(); ++d) {
      if (value.dims()[d] == 1) view.strides[d] = 0;
    }
    value = count == 0 ? Literal::Uninitialized(value.type(), dims)
                       : Extract(value, dims, view);
  }
  return absl::OkStatus();
}

absl::Status CutToSharedSizes(const Operation& op) {
  Scratch scratch;
  std::vector<Instruction*> operands;
  std::vector<DimVector> dims;
  for (size_t i = 0; i < op.values.size(); ++i) {
    if (!IsArrayType(op[i].type())) return absl::OkStatus();
    operands.push_back(scratch.Add({kParameter, Declared(op, i)}));
    dims.push_back(SizesOf(op[i]));
  }
  const auto all =
      SharedSizes(scratch.Add({op.opcode, op.shape, operands, op.properties}));
  if (!all) return absl::OkStatus();
  for (const SharedSize& shared : *all) {
    int64_t size = kAnySize;
    for (const auto [array, dim] : shared.operands)
      size = std::min(size, dims[array][dim]);
    for (const auto [array, dim] : shared.operands) dims[array][dim] = size;
  }
  for (size_t i = 0; i < dims.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(ResizeOperand(op, i, dims[i]));
  return absl::OkStatus();
}

// As in XLA, a dynamic update that has the bound of the array gives that its
// size. Any other is cut to fit.
absl::Status FitUpdate(const Operation& op) {
  const Shape declared = Declared(op, 1);
  DimVector array = SizesOf(op[0]), update = SizesOf(op[1]);
  for (int64_t d = 0; d < declared.rank(); ++d) {
    if (declared.is_dynamic_dim(d) && op.shape.is_dynamic_dim(d) &&
        declared.dim(d) == op.shape.dim(d) && declared.dim(d) != kUnboundedSize)
      array[d] = update[d];
    update[d] = std::min(update[d], array[d]);
  }
  HLOPIPE_RETURN_IF_ERROR(ResizeOperand(op, 0, array));
  return ResizeOperand(op, 1, update);
}

absl::Status FitScatteredWindows(const Operation& op) {
  const size_t count = op.values.size() / 2;
  const GatherScatterRoles roles(kScatter, op.properties, op[0].rank(),
                                 op[count].rank());
  DimVector dims = SizesOf(op[count + 1]);
  for (size_t i = 0; i < roles.window.size(); ++i) {
    int64_t& size = dims[roles.window[i]];
    size = std::min(size, op[0].dims()[roles.spanned[i]]);
  }
  for (size_t i = count + 1; i < op.values.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(ResizeOperand(op, i, dims));
  return absl::OkStatus();
}

// A signal is padded with zeros to the length of the transform.
absl::Status FitSignal(const Operation& op) {
  const Shape declared = Declared(op, 0);
  DimVector dims = SizesOf(op[0]);
  for (size_t i = 1; i <= op.Get(field::kFftLength).size(); ++i) {
    const int64_t bound = declared.dim(dims.size() - i);
    if (bound != kUnboundedSize) dims[dims.size() - i] = bound;
  }
  return ResizeOperand(op, 0, dims);
}

absl::Status FitOperands(const Operation& op) {
  if (IsElementwise(op.opcode) && op.shape.is_array())
    return FitElementwiseOperands(op);
  HLOPIPE_RETURN_IF_ERROR(CutToSharedSizes(op));
  switch (op.opcode) {
    case kDynamicUpdateSlice:
      return FitUpdate(op);
    case kFft:
      return FitSignal(op);
    case kScatter:
      return FitScatteredWindows(op);
    default:
      return absl::OkStatus();
  }
}

// --- The shape of the result.

// One dynamic dimension takes up the rest; several are those of the operand.
void SizeUnboundedReshape(const Operation& op, DimVector& dims) {
  const DimVector dynamic = DynamicAmong(op.shape, Sequence(op.shape.rank()));
  DimVector sizes =
      Pick(op[0].dims(), DynamicAmong(Declared(op, 0), Sequence(op[0].rank())));
  if (dynamic.size() == 1) {
    dims[dynamic[0]] = 1;
    sizes = {op[0].element_count() /
             std::max<int64_t>(CheckedElementCount(dims), 1)};
  }
  for (size_t i = 0; i < std::min(dynamic.size(), sizes.size()); ++i)
    dims[dynamic[i]] = sizes[i];
}

absl::Status SizeReshape(const Operation& op, DimVector& dims) {
  const Shape from = Declared(op, 0);
  if (IsUnbounded(from) || IsUnbounded(op.shape)) {
    SizeUnboundedReshape(op, dims);
    return absl::OkStatus();
  }
  DimVector sizes = SizesOf(op[0]);
  for (const ReshapeGroup& group : ReshapeGroups(from, op.shape)) {
    if (DynamicAmong(op.shape, group.to).empty()) {
      for (const int64_t d : group.from) sizes[d] = from.dim(d);
    } else if (!DynamicAmong(from, group.from).empty()) {
      const std::optional<int64_t> rest =
          DimTakingTheRest(group, op.shape, op.Get(field::kInferredDimension));
      if (!rest)
        return Unimplemented("nothing tells the sizes of ", op.shape,
                             "; a dynamic-reshape would");
      dims[*rest] = 1;
      dims[*rest] = std::min(
          op.shape.dim(*rest),
          CheckedElementCount(Pick(sizes, group.from)) /
              std::max<int64_t>(CheckedElementCount(Pick(dims, group.to)), 1));
    }
  }
  return ResizeOperand(op, 0, sizes);
}

absl::Status SetSize(const Operation& op, int64_t d, const Literal& value,
                     DimVector& dims) {
  const int64_t size = value.GetInt(), bound = op.shape.dim(d);
  if (size < 0 || (bound != kUnboundedSize && size > bound))
    return InvalidArgument("dimension ", d, " of ", op.shape,
                           " cannot have the size ", size);
  dims[d] = size;
  return absl::OkStatus();
}

// For the opcodes whose result does not follow from their operands' shapes.
absl::StatusOr<Shape> StatedShape(const Operation& op) {
  DimVector dims(op.shape.dims().begin(), op.shape.dims().end());
  if (op.opcode == kBroadcast) {
    for (int64_t d = 0; d < op[0].rank(); ++d) {
      int64_t& size = dims[op.dimensions()[d]];
      const bool repeats = op[0].dims()[d] == 1 &&
                           Declared(op, 0).dim(d) == kUnboundedSize &&
                           !op.shape.is_dynamic_dim(op.dimensions()[d]);
      if (!repeats) size = op[0].dims()[d];
    }
  } else if (op.opcode == kSlice) {
    for (int64_t d = 0; d < op[0].rank(); ++d) {
      const SliceDim slice = op.Get(field::kSlice)[d];
      const int64_t span = std::min(slice.limit, op[0].dims()[d]) - slice.start;
      dims[d] = span <= 0 ? 0 : (span - 1) / slice.stride + 1;
    }
  } else if (op.opcode == kSetDimensionSize) {
    dims = SizesOf(op[0]);
    HLOPIPE_RETURN_IF_ERROR(SetSize(op, op.dimensions()[0], op[1], dims));
  } else if (op.opcode == kReshape) {
    HLOPIPE_RETURN_IF_ERROR(SizeReshape(op, dims));
  } else {
    for (const int64_t d : DynamicAmong(op.shape, Sequence(op.shape.rank())))
      HLOPIPE_RETURN_IF_ERROR(SetSize(op, d, op[1 + d], dims));
  }
  const bool reshapes = op.opcode == kReshape || op.opcode == kDynamicReshape;
  const int64_t count = CheckedElementCount(dims);
  if (count < 0 || (reshapes && count != op[0].element_count()))
    return InvalidArgument("at run time, ", op[0].GetShape(op.shape.context()),
                           " cannot become ", op.shape.WithDims(dims));
  return op.shape.WithDims(dims);
}

// No operation takes more elements than there are.
Properties FieldsAtRunTime(const Operation& op) {
  PropertiesBuilder fields(op.shape.context(), op.properties);
  if (op.opcode == kTopK) {
    fields.Set(field::kK, std::min(op.Get(field::kK), op[0].dims().back()));
  } else if (op.opcode == kDynamicSlice || op.opcode == kGather) {
    const FieldKey<Dims> key =
        op.opcode == kGather ? field::kSliceSizes : field::kDynamicSliceSizes;
    DimVector sizes = SizesOf(op[0]);
    for (size_t d = 0; d < sizes.size(); ++d)
      sizes[d] = std::min(sizes[d], op.Get(key)[d]);
    fields.Set(key, sizes);
  }
  return fields.Build();
}

absl::StatusOr<Shape> InferAtRunTime(const Operation& op, InstructionSpec spec,
                                     absl::Span<const Literal> values) {
  Context& context = op.shape.context();
  Scratch scratch;
  std::vector<Instruction*> operands;
  for (const Literal& value : values)
    operands.push_back(scratch.Add({kParameter, value.GetShape(context)}));
  spec.operands = operands;
  const absl::StatusOr<Shape> shape = InferShape(context, spec);
  if (!shape.ok())
    return InvalidArgument("at run time: ", shape.status().message());
  if (AtBounds(*shape).is_dynamic())
    return Unimplemented("nothing tells the sizes of ", *shape);
  return AtBounds(*shape);
}

// Only the windows that both the operand and the source have count.
absl::StatusOr<Shape> SelectAndScatterShape(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const Shape windows,
      InferAtRunTime(op,
                     {kReduceWindow, {}, {}, op.properties, op.callees.last(1)},
                     {op[0], op[2]}));
  DimVector dims = SizesOf(op[1]);
  for (size_t d = 0; d < dims.size(); ++d)
    dims[d] = std::min(dims[d], windows.dim(d));
  HLOPIPE_RETURN_IF_ERROR(ResizeOperand(op, 1, dims));
  return op.shape.WithDims(op[0].dims());
}

}  // namespace

bool HasDynamicShapes(const Operation& op) {
  return op.opcode == kSetDimensionSize || op.opcode == kDynamicReshape ||
         op.shape.is_dynamic() ||
         absl::c_any_of(op.operands, [](const Instruction* operand) {
           return operand->shape().is_dynamic();
         });
}

absl::StatusOr<Shape> ResolveShape(const Operation& op) {
  switch (op.opcode) {
    case kBitcast:
    case kRaggedAllToAll:
      return Unimplemented(op.opcode, " of a dynamic shape is not supported");
    case kBroadcast:
    case kDynamicReshape:
    case kReshape:
    case kSetDimensionSize:
    case kSlice:
      return StatedShape(op);
    default:
      if (IsCollective(op.opcode)) return op.shape;
      HLOPIPE_RETURN_IF_ERROR(FitOperands(op));
      if (op.opcode == kSelectAndScatter) return SelectAndScatterShape(op);
      return InferAtRunTime(
          op,
          {op.opcode, AtBounds(op.shape), {}, FieldsAtRunTime(op), op.callees},
          op.values);
  }
}

}  // namespace hlopipe::eval_internal
