// What the chip can run, and where it needs its operands.

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "chip.h"
#include "hlo/decompose/factorizations.h"
#include "hlo/decompose/matrices.h"
#include "hlo/decompose/reductions.h"
#include "passes/builder/backend_calls.h"
#include "passes/legalize/target_file.h"

namespace chip {
namespace {

using enum hlopipe::Opcode;
using hlopipe::DimensionMap, hlopipe::FactorKind, hlopipe::Instruction;

constexpr std::string_view kDescription = R"({
  "version": 1,
  "types": ["pred", "s32", "u32", "bf16", "f32", "f64"],
  "opcodes": [
    "abs", "add", "and", "bitcast-convert", "ceil", "clamp", "compare",
    "complex", "convert", "cosine", "divide", "exponential", "floor", "imag",
    "is-finite", "log", "logistic", "maximum", "minimum", "multiply", "negate",
    "not", "or", "power", "real", "reduce", "remainder", "round-nearest-even",
    "rsqrt", "select", "shift-left", "shift-right-arithmetic",
    "shift-right-logical", "sign", "sine", "sqrt", "subtract", "tanh", "xor",

    "bitcast", "broadcast", "concatenate", "constant", "copy", "dot",
    "dynamic-slice", "dynamic-update-slice", "fusion", "iota", "pad", "reshape",
    "reverse", "slice", "transpose",

    "after-all", "all-gather", "all-reduce", "all-to-all", "call",
    "collective-permute", "conditional", "opt-barrier", "partition-id",
    "reduce-scatter", "replica-id", "while"],
  "memory": [
    {"name": "hbm", "number": 0, "alignment": 64},
    {"name": "scratchpad", "number": 1, "capacity": 16777216, "alignment": 512}],
  "ops": {"dot": {"types": ["f32"], "ranks": [2], "forms": ["matrix-product"]}}
})";

bool HasFixedSizes(const Instruction* op) {
  return !op->operand(0)->shape().is_dynamic() &&
         !op->operand(1)->shape().is_dynamic();
}

// The matrix unit reads x by rows and w by columns, and writes rows.
hlopipe::LayoutNeeds LayoutsFor(const Instruction* op) {
  if (!UsesMatrixUnit(op)) return {};
  const hlopipe::DimVector by_rows = {1, 0}, by_columns = {0, 1};
  return {.operands = {by_rows, by_columns}, .result = by_rows};
}

// It reads w again for each row, so that goes into the scratchpad if it can.
hlopipe::MemoryNeeds SpacesFor(const Instruction* op) {
  if (!UsesMatrixUnit(op) || op->operand(1)->shape().ByteSize() > 4 << 20)
    return {};
  return {.operands = {std::nullopt, 1}};
}

bool HoldsFloats(hlopipe::XlaOp value) {
  return value.type() == hlopipe::ElementType::kF32 &&
         !value.shape().is_dynamic();
}

hlopipe::XlaOp Dense(hlopipe::XlaOps in) {
  const hlopipe::XlaOp x = in[0], w = in[1], bias = in[2];
  if (!std::ranges::all_of(in, HoldsFloats) || x.rank() != 2 || w.rank() != 2 ||
      bias.dims() != hlopipe::Dims{w.dim(1)})
    return x.builder()->ReportError(
        hlopipe::InvalidArgument("it takes f32[m,k], f32[k,n] and f32[n]"));
  return Max(Add(Dot(x, w), bias, {1}), ScalarLike(x, 0));
}

// Rows and columns may be cut. The sum may not, since the ReLU needs all of it.
DimensionMap DimensionsOfDense(const Instruction* call) {
  DimensionMap::Builder map(call);
  map.Add(FactorKind::kPassThrough, {map.operand(0, 0), map.result(0, 0)});
  map.Add(FactorKind::kPassThrough,
          {map.operand(1, 1), map.operand(2, 0), map.result(0, 1)});
  return std::move(map).Build();
}

// LogDeterminant(a) => the sum of log |pivot|, from a loop that factors a.
bool ExpandLogDeterminant(Instruction* root, hlopipe::Rewriter& rewriter) {
  if (root->Get(hlopipe::field::kCustomCallTarget) != "LogDeterminant")
    return false;
  hlopipe::RewriteBuilder builder(rewriter);
  const hlopipe::XlaOp pivots = Diagonals(FactorLu(builder.Operand(0)).packed);
  return rewriter.Replace(
      builder.InstructionOf(SumOver(Log(Abs(pivots)), {0})));
}

}  // namespace

bool UsesMatrixUnit(const Instruction* op) {
  return op->is(kDot) || (op->is(kCustomCall) &&
                          op->Get(hlopipe::field::kCustomCallTarget) == kDense);
}

absl::StatusOr<hlopipe::Target> MakeTarget() {
  hlopipe::Target target;
  HLOPIPE_RETURN_IF_ERROR(ReadTarget("the chip", kDescription, target));
  target.Restrict(kDot, "dots of fixed sizes only", HasFixedSizes);
  for (const hlopipe::Opcode opcode : {kDot, kCustomCall}) {
    target.layouts().Require(opcode, LayoutsFor);
    target.memory().Require(opcode, SpacesFor);
  }

  hlopipe::CustomCallDefinition dense = hlopipe::DefineByFormula(3, Dense);
  dense.dimension_map = DimensionsOfDense;
  target.custom_calls().Add(kDense, dense);

  target.AddExpansion({"log-determinant", {kCustomCall}, ExpandLogDeterminant});
  return target;
}

}  // namespace chip
