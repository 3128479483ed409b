// A seed for the fuzzer, with CHLO, symbolic shapes and quantized types.
!m = tensor<?x?xf32>
!v = tensor<2xi32>
!q = tensor<2x3x!quant.uniform<i8<-127:127>:f32:0, {0.5:1, 2.0}>>
!r = tensor<2x3x!quant.uniform<u8:f32, 0.25:3>>
!s = tensor<!quant.uniform<i32:f32, 0.5>>

func.func @main(%x: tensor<2x3xf32>, %i: tensor<i32>) -> (!m, tensor<2x3xf32>, !s) {
  %m = tensor.cast %x : tensor<2x3xf32> to !m
  %b = stablehlo.get_dimension_size %m, dim = 0 : (!m) -> tensor<i32>
  %ok = stablehlo.compare GE, %b, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%ok, %b) {error_message = "{0}"} : (tensor<i1>, tensor<i32>) -> ()
  %y = call @symbolic(%b, %m, %i) : (tensor<i32>, !m, tensor<i32>) -> !m
  %z = call @functions(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %q = call @quantized(%x) : (tensor<2x3xf32>) -> !s
  return %y, %z, %q : !m, tensor<2x3xf32>, !s
}

func.func private @symbolic(%b: tensor<i32> {jax.global_constant = "b"}, %x: !m, %i: tensor<i32>) -> !m {
  %index = shape.shape_of %x : !m -> tensor<2xindex>
  %c = arith.constant 1 : index
  %row = shape.const_shape [1, 3] : tensor<2xindex>
  %joint = shape.broadcast %index, %row : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
  %all = shape.num_elements %joint : tensor<2xindex> -> index
  %columns = tensor.dim %x, %c : !m
  %same = tensor.extract %index[%c] : tensor<2xindex>
  %rows = arith.divui %all, %same : index
  %dims = tensor.from_elements %rows, %columns : tensor<2xindex>
  %shape = arith.index_cast %dims : tensor<2xindex> to !v
  %ones = stablehlo.constant dense<1> : !v
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.dynamic_reshape %x, %shape : (!m, !v) -> !m
  %1 = stablehlo.dynamic_pad %0, %zero, %ones, %ones, %ones : (!m, tensor<f32>, !v, !v, !v) -> !m
  %2 = stablehlo.real_dynamic_slice %1, %ones, %shape, %ones : (!m, !v, !v, !v) -> !m
  %at = stablehlo.broadcast_in_dim %i, dims = [] : (tensor<i32>) -> !v
  %end = stablehlo.add %at, %shape : !v
  %3 = stablehlo.real_dynamic_slice %1, %at, %end, %ones : (!m, !v, !v, !v) -> !m
  %4 = stablehlo.dynamic_broadcast_in_dim %zero, %shape, dims = [] : (tensor<f32>, !v) -> !m
  %5 = "stablehlo.dynamic_gather"(%1, %at, %shape) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 0>} : (!m, !v, !v) -> !m
  %6, %7 = stablehlo.custom_call @stablehlo.dynamic_top_k(%5, %b) : (!m, tensor<i32>) -> (!m, tensor<?x?xi32>)
  %pad = stablehlo.constant dense<0> : tensor<2x2xi32>
  %8 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %zero, %ones, %ones, %ones, %ones, %pad) {called_computations = [@add]} : (!m, tensor<f32>, !v, !v, !v, !v, tensor<2x2xi32>) -> !m
  %9 = stablehlo.custom_call @mine(%8, %shape) {indices_of_shape_operands = dense<[1]> : tensor<1xi64>} : (!m, !v) -> !m
  %10 = "stablehlo.case"(%i) ({
    %iota = stablehlo.dynamic_iota %shape, dim = 1 : (!v) -> !m
    stablehlo.return %iota : !m
  }) : (tensor<i32>) -> !m
  return %10 : !m
}

func.func private @add(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %c = stablehlo.add %a, %b : tensor<f32>
  return %c : tensor<f32>
}

func.func private @functions(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %v = chlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = chlo.broadcast_add %x, %v {broadcast_dimensions = array<i64: 0>} : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  %1 = "chlo.constant_like"(%x) <{value = 7.0 : f32}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = chlo.is_inf %0 : tensor<2x3xf32> -> tensor<2x3xi1>
  %3 = chlo.broadcast_select %2, %0, %1 : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %4 = chlo.next_after %3, %x : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
  %5 = chlo.erfc %4 : tensor<2x3xf32> -> tensor<2x3xf32>
  %6 = stablehlo.composite "chlo.erf" %5 {decomposition = @add, version = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %6 : tensor<2x3xf32>
}

func.func private @quantized(%x: tensor<2x3xf32>) -> !s {
  %0 = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> !q
  %1 = stablehlo.uniform_quantize %0 : (!q) -> !r
  %2 = stablehlo.tanh %1 : !r
  %3 = stablehlo.reverse %2, dims = [0] : !r
  %init = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> !s
  %4 = "stablehlo.reduce"(%3, %init) ({
  ^bb0(%a: !s, %b: !s):
    %c = stablehlo.add %a, %b : !s
    stablehlo.return %c : !s
  }) {dimensions = array<i64: 0, 1>} : (!r, !s) -> !s
  return %4 : !s
}
