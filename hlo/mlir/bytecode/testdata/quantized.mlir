// Both kinds of quantized types.
module {
  func.func @main(%x: tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.5:-3>> {
    %0 = stablehlo.uniform_quantize %x : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.5:-3>>
    %1 = stablehlo.uniform_quantize %x : (tensor<2xf32>) -> tensor<2x!quant.uniform<u8<1:200>:f32:0, {1.5:1, 2.0:7}>>
    return %0 : tensor<2x!quant.uniform<i8:f32, 0.5:-3>>
  }
}
