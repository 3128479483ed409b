// RUN: %exits 1 hlo-opt %s --split-input-file --emit=stablehlo 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t

// CHECK: stablehlo.negate
// CHECK: {{^}}// -----
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.negate %x : tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  // ERROR: stablehlo_pieces.mlir:[[@LINE+1]]:{{[0-9]+}}: error: stablehlo.transpose
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK: stablehlo.abs
// ERROR: 1 of 3 pieces failed
ENTRY main {
  x = f32[] parameter(0)
  y = f32[] abs(x)
}
