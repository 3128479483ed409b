// One node while it is lowered, for code that takes dynamic sizes.
//
// Along the graph's edges such an array has a bounded dynamic shape, as in
// `f32[<=64,128]`. No kernel sees that shape, so none can take the bound for
// the size. The op's *size rule* gets the array in two parts instead: static
// data at the bounds, and the sizes. It often runs the op's kernel on the data:
//
//     absl::Status SumOfAll(DynamicContext& ctx) {
//       const XlaOp data = Masked(ctx.Input(0), 0);
//       HLOPIPE_ASSIGN_OR_RETURN(const auto sum, ctx.RunKernel({{0, data}}));
//       return ctx.node().Return(sum);
//     }
//
// What lies past the sizes is the *padding*. It may hold anything.

#ifndef HLOPIPE_COMPILER_TF2XLA_DYNAMIC_CONTEXT_H_
#define HLOPIPE_COMPILER_TF2XLA_DYNAMIC_CONTEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/value_ranges.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe::internal {

// The size of one dimension.
struct Size {
  XlaOp value;  // s32[], from 0 to `bound`.
  int64_t bound = 0;
  bool is_dynamic = false;
};
using Sizes = std::vector<Size>;

DimVector BoundsOf(absl::Span<const Size> sizes);
// "[<=64,128]"
std::string ToString(absl::Span<const Size> sizes);

struct PaddedArray {
  int64_t rank() const { return sizes.size(); }

  XlaOp data;  // Static. Its dimensions are the bounds.
  Sizes sizes;
};

// Static `data` cut to `dims`, or filled up to them with zeros.
XlaOp Resized(XlaOp data, Dims dims);
// The array with a dynamic shape, unless all its sizes are static.
XlaOp Pack(const PaddedArray& array);

class Region;

// What needs no node. Like the builder's operations, those here and below that
// give no status report to it.
class SizeContext {
 public:
  explicit SizeContext(Region& region) : region_(region) {}

  XlaBuilder* builder() const;
  ValueRanges& ranges() const;

  Size Fixed(int64_t size) const;
  // A scalar integer as a size, clamped to [0, limit]. The bound is the least
  // that can be proved, and a size that is always the same is static.
  Size AtMost(XlaOp value, int64_t limit) const;
  // Whether they are sure to be.
  bool AreEqual(const Size& a, const Size& b) const;
  // The array may belong to an outer region; the result is of this one.
  PaddedArray Unpack(XlaOp array) const;

 private:
  Region& region_;
};

class DynamicContext : public SizeContext {
 public:
  explicit DynamicContext(NodeContext& node);

  // For attributes, and for inputs that must be static.
  const KernelContext& node() const;

  // --- Sizes.

  // AtMost without a limit. If no bound is found, the error says how to give
  // `what` one.
  absl::StatusOr<Size> Bounded(XlaOp value, std::string_view what) const;

  // --- Arrays.

  // Reports an input that is not an array.
  PaddedArray Input(int i) const;
  bool IsVariable(int i) const;
  // For a variable, its value.
  absl::StatusOr<PaddedArray> InputOrVariable(int i) const;
  // The error for a dimension of an input that the op needs to be static.
  static absl::Status RefuseSize(int input, absl::Span<const Size> sizes,
                                 int64_t dimension);
  void SetOutput(int i, const PaddedArray& array) const;
  absl::Status Return(const PaddedArray& output) const;

  // The outputs of the op's kernel, if some inputs are replaced by static
  // arrays. It refuses any other that is dynamic. One may be added at the end.
  using Replacements = absl::Span<const std::pair<int, XlaOp>>;
  absl::StatusOr<std::vector<XlaOp>> RunKernel(Replacements inputs) const;

  // --- Lists of axes that the sizes decide, as those of a broadcast's
  // gradient.

  // For each dimension, a pred[] that says whether the list has it.
  void NoteAxes(XlaOp list, std::vector<XlaOp> has_axis) const;
  // What was noted of that input, as values of this region; empty if nothing.
  std::vector<XlaOp> NotedAxes(int i) const;

 private:
  NodeContext& node_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_DYNAMIC_CONTEXT_H_
