// The views of what slides a window over an array; see view.h.

#ifndef HLOPIPE_HLO_OPS_WINDOW_H_
#define HLOPIPE_HLO_OPS_WINDOW_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/view.h"

namespace hlopipe {

// The window has a dimension for each one of the first operand or, in a
// convolution, for each spatial one.
class WindowView : public InstructionView {
 public:
  using InstructionView::InstructionView;
  static bool Accepts(Opcode opcode) {
    return opcode == Opcode::kConvolution || opcode == Opcode::kReduceWindow ||
           opcode == Opcode::kSelectAndScatter;
  }

  absl::Span<const WindowDim> dims() const {
    return instruction()->Get(field::kWindow);
  }
  DimVector sizes() const;
  // Whether it puts holes between the elements of the input.
  bool DilatesInput() const;
  // Whether, along its dimension `i`, place n of the window covers element n of
  // the input and no other.
  bool IsPointwise(size_t i) const;
};

class ConvolutionView : public InstructionView {
 public:
  // Of the input or the result.
  struct ImageRoles {
    int64_t batch;
    int64_t feature;
    Dims spatial;
  };
  struct KernelRoles {
    int64_t output_feature;
    int64_t input_feature;
    Dims spatial;
  };

  using InstructionView::InstructionView;
  static bool Accepts(Opcode opcode) { return opcode == Opcode::kConvolution; }

  Shape input_shape() const { return instruction()->operand(0)->shape(); }
  // Of a sparse kernel, that of the values which it stores.
  Shape kernel_shape() const {
    const Shape kernel = instruction()->operand(1)->shape();
    return kernel.is_tuple() ? kernel.element(0) : kernel;
  }
  WindowView window() const { return WindowView(instruction()); }

  ImageRoles input() const { return Split<ImageRoles>(labels().input); }
  KernelRoles kernel() const { return Split<KernelRoles>(labels().kernel); }
  ImageRoles output() const { return Split<ImageRoles>(labels().output); }

  // The output features come in groups, each of which reads its own part of the
  // input's features, or of its batch. One of the two counts is 1.
  int64_t feature_groups() const {
    return instruction()->Get(field::kFeatureGroupCount);
  }
  int64_t batch_groups() const {
    return instruction()->Get(field::kBatchGroupCount);
  }

  // How many products an element of the result sums, padding included.
  int64_t terms() const {
    return CheckedElementCount(
        Pick(kernel_shape().dims(), labels().kernel.subspan(1)));
  }

 private:
  ConvolutionDims labels() const {
    return instruction()->Get(field::kDimLabels);
  }
  template <typename Roles>
  static Roles Split(Dims order) {
    return {order[0], order[1], order.subspan(2)};
  }
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_WINDOW_H_
