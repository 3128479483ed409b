// The ops that take as operands what their static namesakes have in attributes
// or types, and JAX's custom calls of that kind. Each evaluates those operands,
// and is then read by its namesake's row.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/op_import.h"
#include "hlo/stablehlo/sizes.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr std::string_view kShapeOperands = "indices_of_shape_operands";
constexpr std::string_view kCustomCall = "stablehlo.custom_call";
// XLA allows an assertion no more values in its message.
constexpr size_t kMaxShown = 32;

// An op as it would be with static shapes. It starts as the op itself.
class StaticOp {
 public:
  explicit StaticOp(OpImport& op)
      : op_(op),
        attributes_(op.attributes().begin(), op.attributes().end()),
        operands_(op.operand_values().begin(), op.operand_values().end()),
        results_(op.ResultShapes()) {
    if (op.Find(kShapeOperands) != nullptr) TakeShapeOperands();
  }

  Attr Keep(const mir::Attribute& attribute) {
    return &made_.emplace_back(attribute);
  }

  void Set(std::string_view name, Attr value) {
    std::erase_if(attributes_, [&](const mir::NamedAttribute& attribute) {
      return attribute.name == name;
    });
    attributes_.push_back({name, value});
  }

  void SetInts(std::string_view name, DimVector values) {
    Set(name, Keep({.kind = AttrKind::kIntegers,
                    .integers = lists_.emplace_back(std::move(values))}));
  }

  // These remove the last operand.
  XlaOp TakeOperand() {
    if (operands_.empty())
      return op_.builder()->ReportError(
          InvalidArgument("has too few operands"));
    const XlaOp last = op_.ValueOf(operands_.back());
    operands_.pop_back();
    return last;
  }
  void TakeInts(std::string_view name) {
    SetInts(name, op_.sizes().Ints(TakeOperand(), name));
  }
  Attr TakeInt(std::string_view name) {
    const DimVector values = op_.sizes().Ints(TakeOperand(), name);
    if (values.size() == 1)
      return Keep({.kind = AttrKind::kInteger, .integer = values[0]});
    op_.Refuse(name, " must be one integer");
    return Keep({.kind = AttrKind::kInteger});
  }
  void TakeDimsOfResult(size_t index) {
    const Shape shape =
        op_.sizes().WithDims(op_.ResultShape(index), TakeOperand());
    if (op_.ok()) results_[index] = shape;
  }

  void ReadAs(std::string_view name) {
    if (!op_.ok()) return;
    op_.Restate(operands_, results_);
    op_.ReadAs(*FormToRead(name), attributes_);
  }

 private:
  // `shape`, whose leaves get the sizes that the first of `dims` hold.
  Shape WithDims(Shape shape, XlaOps& dims) {
    if (shape.is_tuple()) {
      ShapeList elements;
      for (const Shape element : shape.elements())
        elements.push_back(WithDims(element, dims));
      return Shape::Tuple(op_.context(), elements);
    }
    const XlaOp own = dims.front();
    dims.remove_prefix(1);
    return shape.is_token() ? shape : op_.sizes().WithDims(shape, own);
  }

  // A custom call has an operand with the shape of each leaf of its results.
  void TakeShapeOperands() {
    XlaOpList dims;
    const DimVector indices = op_.Ints(kShapeOperands);
    const Shape all = Shape::Tuple(op_.context(), results_);
    if (!all.Validate().ok()) return op_.Fail(all.Validate());
    if (std::ssize(indices) != all.leaf_count())
      return op_.Refuse("'", kShapeOperands, "' must have one for each result");
    std::vector<bool> is_taken(operands_.size());
    for (size_t i = 0; i < indices.size(); ++i) {
      if (indices[i] < 0 || indices[i] >= std::ssize(operands_))
        return op_.Refuse("there is no operand ", indices[i]);
      is_taken[indices[i]] = true;
      dims.push_back(op_.Operand(indices[i]));
    }
    XlaOps rest = dims;
    for (Shape& result : results_) result = WithDims(result, rest);
    const absl::Span<const Attr> layouts = op_.Items("operand_layouts");
    operands_.clear();
    for (size_t i = 0; i < is_taken.size(); ++i) {
      if (is_taken[i]) continue;
      operands_.push_back(op_.operand_values()[i]);
      if (i < layouts.size()) layouts_.push_back(layouts[i]);
    }
    if (!layouts.empty())
      Set("operand_layouts",
          Keep({.kind = AttrKind::kArray, .items = layouts_}));
    std::erase_if(attributes_, [](const mir::NamedAttribute& attribute) {
      return attribute.name == kShapeOperands;
    });
  }

  OpImport& op_;
  std::vector<mir::NamedAttribute> attributes_;
  std::vector<mir::Value> operands_;
  ShapeList results_;
  // What the attributes point to.
  std::deque<mir::Attribute> made_;
  std::deque<DimVector> lists_;
  std::vector<Attr> layouts_;
};

// --- StableHLO's ops.

void ReadWithResultDims(OpImport& op, std::string_view name, size_t result) {
  StaticOp fixed(op);
  fixed.TakeDimsOfResult(result);
  fixed.ReadAs(name);
}

void ReadDynamicBroadcast(OpImport& op) {
  ReadWithResultDims(op, "stablehlo.broadcast_in_dim", 0);
}

void ReadDynamicIota(OpImport& op) {
  ReadWithResultDims(op, "stablehlo.iota", 0);
}

void ReadDynamicConv(OpImport& op) {
  StaticOp fixed(op);
  fixed.TakeInts("padding");
  fixed.ReadAs("stablehlo.convolution");
}

void ReadDynamicGather(OpImport& op) {
  StaticOp fixed(op);
  fixed.TakeInts("slice_sizes");
  fixed.ReadAs("stablehlo.gather");
}

void ReadDynamicPad(OpImport& op) {
  StaticOp fixed(op);
  fixed.TakeInts("interior_padding");
  fixed.TakeInts("edge_padding_high");
  fixed.TakeInts("edge_padding_low");
  fixed.ReadAs("stablehlo.pad");
}

// The sizes of a slice whose place is known only at run time: those of its
// type, or what is added to the start to give the limit.
DimVector SizesOfMovingSlice(OpImport& op, XlaOp start, XlaOp limit) {
  const Instruction* sum = limit.instruction();
  for (const int side : {0, 1}) {
    if (sum->is(Opcode::kAdd) && sum->operand(side) == start.instruction())
      return op.sizes().Ints({op.builder(), sum->operand(1 - side)},
                             "the slice's shape");
  }
  const Shape declared = op.ResultShape();
  if (declared.is_dynamic())
    op.Fail(
        Unimplemented("HLO needs the slice's shape before the program "
                      "runs, so the limit must be the start plus that"));
  return {declared.dims().begin(), declared.dims().end()};
}

void ReadRealDynamicSlice(OpImport& op) {
  const XlaOp x = op.Operand(0);
  const XlaOp start = op.Operand(1);
  const XlaOp limit = op.Operand(2);
  if (op.sizes().Known(start) && op.sizes().Known(limit)) {
    StaticOp fixed(op);
    fixed.TakeInts("strides");
    fixed.TakeInts("limit_indices");
    fixed.TakeInts("start_indices");
    return fixed.ReadAs("stablehlo.slice");
  }
  if (op.sizes().Ints(op.Operand(3), "strides") != DimVector(x.rank(), 1))
    op.Fail(
        Unimplemented("in HLO a slice whose place is known only at run "
                      "time has a stride of 1 in each dimension"));
  const DimVector sizes = SizesOfMovingSlice(op, start, limit);
  op.sizes().Release(limit);
  XlaOpList starts;
  for (int64_t d = 0; d < x.rank(); ++d) starts.push_back(SliceAt(start, 0, d));
  op.Define(DynamicSlice(x, starts, sizes));
}

// --- Custom calls.

void PlanCustomCall(OpImport& op) { FormToRead(kCustomCall)->plan(op); }

void ReadCallWithShapes(OpImport& op) { StaticOp(op).ReadAs(kCustomCall); }

void ReadDynamicApproxTopK(OpImport& op) {
  constexpr std::string_view kConfig = "mhlo.backend_config";
  StaticOp fixed(op);
  const mir::NamedAttributes given = op.Nested(kConfig).attributes();
  std::vector<mir::NamedAttribute> config(given.begin(), given.end());
  config.push_back({"top_k", fixed.TakeInt("k")});
  fixed.Set(kConfig,
            fixed.Keep({.kind = AttrKind::kDictionary, .fields = config}));
  fixed.Set("call_target_name",
            fixed.Keep({.kind = AttrKind::kString, .text = "ApproxTopK"}));
  fixed.ReadAs(kCustomCall);
}

void ReadDynamicReduceWindow(OpImport& op) {
  StaticOp fixed(op);
  fixed.TakeInts("padding");
  fixed.TakeInts("window_dilations");
  fixed.TakeInts("base_dilations");
  fixed.TakeInts("window_strides");
  fixed.TakeInts("window_dimensions");
  if (op.callees().size() != 1) op.Refuse("must call one function");
  fixed.ReadAs("stablehlo.reduce_window");
}

void ReadDynamicRngBitGenerator(OpImport& op) {
  ReadWithResultDims(op, "stablehlo.rng_bit_generator", 1);
}

void ReadDynamicTopK(OpImport& op) {
  StaticOp fixed(op);
  fixed.Set("k", fixed.TakeInt("k"));
  fixed.ReadAs("chlo.top_k");
}

// Its message shows the operands after the first as `{0}`, `{1}` and so on.
void ReadShapeAssertion(OpImport& op) {
  const DimVector holds = op.sizes().Ints(op.Operand(0), "the assertion");
  const std::string_view message = op.String("error_message");
  if (holds.size() != 1 || op.num_results() != 0)
    return op.Refuse("a shape assertion takes one pred, and has no result");
  for (const XlaOp shown : op.Operands()) op.sizes().Release(shown);
  if (holds[0] != 0 || !op.importer().options().checks_shape_assertions) return;
  std::vector<std::pair<std::string, std::string>> values;
  for (size_t i = 1; i < op.num_operands() && i <= kMaxShown; ++i) {
    if (const std::optional<Literal> value = op.sizes().Known(op.Operand(i));
        value && value->element_count() == 1)
      values.emplace_back(absl::StrCat("{", i - 1, "}"),
                          absl::StrCat(value->GetInt()));
  }
  op.Refuse(absl::StrReplaceAll(message, values));
}

constexpr Form kForms[] = {
    SpelledOut("stablehlo.dynamic_broadcast_in_dim", ReadDynamicBroadcast),
    SpelledOut("stablehlo.dynamic_conv", ReadDynamicConv),
    SpelledOut("stablehlo.dynamic_gather", ReadDynamicGather),
    SpelledOut("stablehlo.dynamic_iota", ReadDynamicIota),
    SpelledOut("stablehlo.dynamic_pad", ReadDynamicPad),
    SpelledOut("stablehlo.real_dynamic_slice", ReadRealDynamicSlice),
};

// By the target of the custom call.
constexpr Form kTargets[] = {
    SpelledOut("shape_assertion", ReadShapeAssertion),
    SpelledOut("stablehlo.dynamic_approx_top_k", ReadDynamicApproxTopK,
               PlanCustomCall),
    SpelledOut("stablehlo.dynamic_reduce_window", ReadDynamicReduceWindow,
               PlanCustomCall),
    SpelledOut("stablehlo.dynamic_rng_bit_generator",
               ReadDynamicRngBitGenerator),
    SpelledOut("stablehlo.dynamic_top_k", ReadDynamicTopK),
};
constexpr Form kAnyTarget = SpelledOut("", ReadCallWithShapes, PlanCustomCall);

}  // namespace

absl::Span<const Form> DynamicForms() { return kForms; }

const Form* DynamicFormOfCustomCall(const mir::Op& op) {
  const Attr target = op.Find("call_target_name");
  for (const Form& form : kTargets) {
    if (target != nullptr && form.op == target->text) return &form;
  }
  return op.Find(kShapeOperands) != nullptr ? &kAnyTarget : nullptr;
}

}  // namespace hlopipe::stablehlo_internal
