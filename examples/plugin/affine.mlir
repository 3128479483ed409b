func.func @main(%w: tensor<2x3xf32>, %x: tensor<3xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %product = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
  %sum = stablehlo.add %product, %b : tensor<2xf32>
  return %sum : tensor<2xf32>
}
