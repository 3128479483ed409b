#include "hlo/decompose/einsum.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/einsum_equation.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

using LabelSizes = absl::flat_hash_map<int64_t, int64_t>;

struct Labelled {
  XlaOp value;
  DimVector labels;
};

// The size of `labels` if `label` is not among them.
int64_t PlaceOf(Dims labels, int64_t label) {
  return absl::c_find(labels, label) - labels.begin();
}

bool Has(Dims labels, int64_t label) {
  return absl::c_linear_search(labels, label);
}

absl::Status CheckLabels(const EinsumEquation& equation, XlaOps operands) {
  if (operands.size() > 2 || operands.size() != equation.inputs.size())
    return InvalidArgument("the equation does not suit ", operands.size(),
                           " operands");
  for (size_t i = 0; i < operands.size(); ++i) {
    HLOPIPE_RETURN_IF_ERROR(
        ExpectRank(operands[i], equation.inputs[i].size(), "a factor"));
  }
  for (const int64_t label : equation.output) {
    if (!Has(equation.inputs.front(), label) &&
        !Has(equation.inputs.back(), label))
      return InvalidArgument("no input has the label ", label);
  }
  return absl::OkStatus();
}

absl::StatusOr<LabelSizes> SizesOfLabels(const EinsumEquation& equation,
                                         XlaOps operands) {
  LabelSizes sizes;
  for (size_t i = 0; i < operands.size(); ++i) {
    for (int64_t d = 0; d < operands[i].rank(); ++d) {
      const int64_t label = equation.inputs[i][d];
      const int64_t size = operands[i].dim(d);
      int64_t& known = sizes.try_emplace(label, size).first->second;
      if (label < 0 && known == 1) known = size;
      if (known != size && (label >= 0 || size != 1)) {
        return InvalidArgument("dimension ", d, " of ", operands[i].shape(),
                               " does not match the size ", known,
                               " of its counterpart");
      }
    }
  }
  return sizes;
}

// Zero wherever dimensions with one label have different indices.
XlaOp KeepDiagonals(XlaOp x, Dims labels) {
  for (int64_t d = 0; d < labels.size(); ++d) {
    const int64_t first = PlaceOf(labels, labels[d]);
    if (first != d)
      x = Select(Eq(IndicesLike(x, first), IndicesLike(x, d)), x, 0);
  }
  return x;
}

// Drops the dimensions that are broadcast, so that the dot repeats no work.
Labelled DropBroadcast(XlaOp x, Dims labels, const LabelSizes& sizes) {
  DimVector kept;
  for (int64_t d = 0; d < labels.size(); ++d) {
    if (x.dim(d) == sizes.at(labels[d])) kept.push_back(d);
  }
  return {Reshape(x, Pick(x.dims(), kept)), Pick(labels, kept)};
}

// Leaves each label once, and only if the output or the other operand has it.
Labelled SumPrivate(const Labelled& x, Dims output, Dims other) {
  DimVector summed;
  for (int64_t d = 0; d < x.labels.size(); ++d) {
    const int64_t label = x.labels[d];
    if (PlaceOf(x.labels, label) != d ||
        !(Has(output, label) || Has(other, label)))
      summed.push_back(d);
  }
  if (summed.empty()) return x;
  const XlaOp sum = SumOver(Widen(KeepDiagonals(x.value, x.labels)), summed);
  return {ConvertElementType(sum, x.value.type()),
          Pick(x.labels, OtherDims(x.labels.size(), summed))};
}

Labelled Multiply(const Labelled& lhs, const Labelled& rhs, Dims output) {
  DotDimensionNumbers numbers;
  DimVector labels;
  for (const int64_t label : output) {
    if (!Has(lhs.labels, label) || !Has(rhs.labels, label) ||
        Has(labels, label))
      continue;
    numbers.lhs_batch_dimensions.push_back(PlaceOf(lhs.labels, label));
    numbers.rhs_batch_dimensions.push_back(PlaceOf(rhs.labels, label));
    labels.push_back(label);
  }
  for (const int64_t label : lhs.labels) {
    if (!Has(rhs.labels, label)) {
      labels.push_back(label);
    } else if (!Has(output, label)) {
      numbers.lhs_contracting_dimensions.push_back(PlaceOf(lhs.labels, label));
      numbers.rhs_contracting_dimensions.push_back(PlaceOf(rhs.labels, label));
    }
  }
  for (const int64_t label : rhs.labels) {
    if (!Has(lhs.labels, label)) labels.push_back(label);
  }
  return {DotGeneral(lhs.value, rhs.value, numbers), labels};
}

// Whether the output has the dimensions that only `rhs` has before those that
// only `lhs` has, so that swapping them may save a transpose.
bool RhsLeads(Dims lhs, Dims rhs, Dims output) {
  for (const int64_t label : output) {
    if (Has(lhs, label) != Has(rhs, label)) return Has(rhs, label);
  }
  return false;
}

// Puts the dimensions in the output's order. A repeated label is a diagonal.
XlaOp Arrange(const Labelled& x, Dims output, const LabelSizes& sizes) {
  DimVector permutation;
  DimVector mapping;
  DimVector dims;
  for (int64_t d = 0; d < output.size(); ++d) {
    dims.push_back(sizes.at(output[d]));
    if (PlaceOf(output, output[d]) != d) continue;
    permutation.push_back(PlaceOf(x.labels, output[d]));
    mapping.push_back(d);
  }
  return KeepDiagonals(
      BroadcastInDim(Transpose(x.value, permutation), dims, mapping), output);
}

absl::StatusOr<XlaOp> Contract(const EinsumEquation& equation,
                               XlaOps operands) {
  HLOPIPE_RETURN_IF_ERROR(CheckLabels(equation, operands));
  HLOPIPE_ASSIGN_OR_RETURN(const LabelSizes sizes,
                           SizesOfLabels(equation, operands));
  const Dims output = equation.output;
  Labelled lhs = DropBroadcast(operands[0], equation.inputs[0], sizes);
  if (operands.size() == 1)
    return Arrange(SumPrivate(lhs, output, {}), output, sizes);
  Labelled rhs = DropBroadcast(operands[1], equation.inputs[1], sizes);
  lhs = SumPrivate(lhs, output, rhs.labels);
  rhs = SumPrivate(rhs, output, lhs.labels);
  if (RhsLeads(lhs.labels, rhs.labels, output)) std::swap(lhs, rhs);
  return Arrange(Multiply(lhs, rhs, output), output, sizes);
}

}  // namespace

XlaOp Einsum(const EinsumEquation& equation, XlaOps operands) {
  return WithBuilder(operands,
                     [&](XlaBuilder&) { return Contract(equation, operands); });
}

XlaOp Einsum(std::string_view equation, XlaOps operands) {
  return WithBuilder(operands, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    DimVector ranks;
    for (const XlaOp operand : operands) ranks.push_back(operand.rank());
    HLOPIPE_ASSIGN_OR_RETURN(const EinsumEquation parsed,
                             ParseEinsumEquation(equation, ranks));
    return Contract(parsed, operands);
  });
}

}  // namespace hlopipe
