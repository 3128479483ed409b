// Spells out ops on quantized tensors, as StableHLO's specification defines
// them. HLO has no such types, so a quantized tensor is its stored integers.
//
//     %y = stablehlo.tanh %x : tensor<4x!quant.uniform<i8:f32, 0.5>>
//
// becomes these ops, each with the hints and the location of that one:
//
//     %0 = stablehlo.uniform_dequantize %x : (...) -> tensor<4xf32>
//     %1 = stablehlo.tanh %0 : tensor<4xf32>
//     %y = stablehlo.uniform_quantize %1 : (tensor<4xf32>) -> ...
//
// Ops that only move elements stay as they are. The two conversions are then
// read by the rows of QuantizationForms.

#ifndef HLOPIPE_HLO_STABLEHLO_QUANTIZATION_H_
#define HLOPIPE_HLO_STABLEHLO_QUANTIZATION_H_

#include "absl/status/status.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/importer.h"

namespace hlopipe::stablehlo_internal {

// Fails on an op whose meaning for quantized types is not specified.
absl::Status SpellOutQuantizedOps(mir::Tree& tree, Importer::Locate locate);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_QUANTIZATION_H_
