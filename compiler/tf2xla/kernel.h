// A kernel lowers one TensorFlow op: it reads a node's inputs and attributes,
// emits instructions, and sets the outputs.
//
//     absl::Status LowerScale(KernelContext& ctx) {
//       const XlaOp x = ctx.Input(0);
//       return ctx.Return(x * ScalarLike(x, ctx.Attr<float>("factor")));
//     }
//     ...
//     KernelRegistry kernels = BuiltinKernels();
//     kernels.Add("Scale", LowerScale);
//
// Before a kernel runs, the node has been checked against the op's signature:
// the number and the types of its inputs, and the types and allowed values of
// its attributes. Shapes and the values of attributes are the kernel's to
// check. Its errors and the builder's get the node's name in front, and all it
// emits gets the node's hints, sharding and metadata. What it emits and nothing
// needs is removed.
//
// A kernel sees only static shapes. A node with a dynamic input is lowered by
// its op's size rule, which may run the kernel at the bounds, or is refused.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNEL_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNEL_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace internal {
class DynamicContext;
class NodeContext;
}  // namespace internal

// A shape attribute: nullopt for an unknown rank, -1 for an unknown size.
using PartialDims = std::optional<DimVector>;

// Valid while its kernel runs. Inputs and outputs are numbered as in the graph:
// each tensor of a list argument counts.
class KernelContext {
 public:
  explicit KernelContext(internal::NodeContext* node) : node_(*node) {}
  KernelContext(const KernelContext&) = delete;
  KernelContext& operator=(const KernelContext&) = delete;

  XlaBuilder* builder() const;
  std::string_view op() const;
  int num_inputs() const;
  int num_outputs() const;

  XlaOp Input(int i) const;
  // The inputs from `begin` up to `end`, by default all.
  std::vector<XlaOp> Inputs(int begin = 0,
                            std::optional<int> end = std::nullopt) const;
  Shape InputShape(int i) const;
  // The type that the op's signature gives the output.
  ElementType OutputType(int i = 0) const;

  // An input that must be known at compile time. An error traces it back to the
  // feed that it depends on. The literal may be a splat of any size.
  absl::StatusOr<Literal> ConstantInput(int i) const;
  // Such an input's elements, row-major, whatever the rank; at most 2^24.
  absl::StatusOr<DimVector> ConstantInts(int i) const;
  // The value of such an input that has one element.
  absl::StatusOr<int64_t> ConstantInt(int i) const;
  // Nullopt if the input is not known at compile time.
  std::optional<Literal> TryConstantInput(int i) const;
  // The same for any value that has been emitted.
  std::optional<Literal> TryConstant(XlaOp value) const;

  // The node's value, or the signature's default. T is int64_t, float, bool,
  // std::string_view, ElementType, DimVector, PartialDims, Literal, or a vector
  // of float, bool, std::string_view, ElementType or PartialDims. If there is
  // none of that type, the node fails and the result is T{}.
  template <typename T>
  T Attr(std::string_view name) const;
  bool HasAttr(std::string_view name) const;

  // The function that the attribute names, for arguments of those shapes. It
  // returns a tuple unless it has exactly one result.
  absl::StatusOr<XlaComputation> FunctionAttr(
      std::string_view name, absl::Span<const Shape> arguments) const;

  // For an input that is a variable. An assignment may change its shape.
  absl::StatusOr<XlaOp> ReadVariable(int i) const;
  absl::Status AssignVariable(int i, XlaOp value) const;

  // Every output must be set, with the type that the signature gives.
  void SetOutput(int i, XlaOp value) const;
  // Sets them all, and gives OK unless the builder has an error.
  absl::Status Return(XlaOp output) const;
  absl::Status Return(XlaOps outputs) const;

 private:
  internal::NodeContext& node_;
};

using Kernel = std::function<absl::Status(KernelContext&)>;

// Kernels by the name of their op. Const methods are thread-safe.
class KernelRegistry {
 public:
  // Replaces an earlier kernel. The op needs a signature too; see OpRegistry.
  // The kernel sees only arrays and, where the signature says `resource`,
  // variables.
  void Add(std::string_view op, Kernel kernel);

  // Sorted.
  std::vector<std::string_view> Ops() const;

  // --- For the lowering itself.

  using ValueKernel = absl::Status (*)(internal::NodeContext&);
  // See dynamic_context.h.
  using SizeRule = std::function<absl::Status(internal::DynamicContext&)>;
  // Whether a node whose inputs are static needs the size rule all the same,
  // because values that are not constant decide the size of an output.
  using NeedsSizeRule = std::function<bool(const KernelContext&)>;
  struct Entry {
    Kernel for_arrays;
    // Runs if there is no `for_arrays`, or an input is a list or the like.
    // Dynamic arrays reach it as values, but not through KernelContext.
    ValueKernel for_values = nullptr;
    // Runs instead if an input is dynamic, if it is needed, or if the op has no
    // other kernel.
    SizeRule size_rule;
    NeedsSizeRule needs_size_rule;
  };
  void AddForValues(absl::Span<const std::string_view> ops, ValueKernel kernel);
  void AddSizeRule(absl::Span<const std::string_view> ops, const SizeRule& rule,
                   const NeedsSizeRule& is_needed = nullptr);
  // Null if the op has no kernel.
  const Entry* Find(std::string_view op) const;

 private:
  absl::node_hash_map<std::string, Entry> entries_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNEL_H_
