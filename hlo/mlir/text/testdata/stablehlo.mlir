module @ops attributes {mhlo.num_partitions = 1 : i32} {
  func.func private @declared(tensor<f32> {a.b}, !stablehlo.token) -> tensor<f32>
  func.func public @main(%arg0: tensor<4x4xf32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<f32>, %arg2: tensor<i32>) -> (tensor<4x4xf32> {jax.result_info = "r"}) attributes {no_inline} {
    %0 = stablehlo.constant {mhlo.sharding = "{replicated}"} dense<[1, -2]> : tensor<2xi32>
    %1 = stablehlo.add %arg0, %arg0 {mhlo.frontend_attributes = {hint = "a \22b\22"}} : tensor<4x4xf32>
    %2 = stablehlo.convert %1 : (tensor<4x4xf32>) -> tensor<4x4xbf16>
    %3 = stablehlo.exponential %1 {result_accuracy = #stablehlo.result_accuracy<atol = 1.000000e-05, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4x4xf32>
    %4 = stablehlo.compare GT, %1, %3, FLOAT : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xi1>
    %5 = stablehlo.select %4, %1, %3 : tensor<4x4xi1>, tensor<4x4xf32>
    %6 = stablehlo.complex %1, %3 : tensor<4x4xcomplex<f32>>
    %7 = stablehlo.fft %6, type = FFT, length = [4] : (tensor<4x4xcomplex<f32>>) -> tensor<4x4xcomplex<f32>>
    %8 = stablehlo.broadcast_in_dim %1, dims = [1, 2] : (tensor<4x4xf32>) -> tensor<4x4x4xf32>
    %9 = stablehlo.slice %1 [0:2, 1:4:2] : (tensor<4x4xf32>) -> tensor<2x2xf32>
    %10 = stablehlo.concatenate %9, %9, dim = 0 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
    %11 = stablehlo.dynamic_slice %1, %arg2, %arg2, sizes = [1, 1] : (tensor<4x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1x1xf32>
    %12 = stablehlo.pad %9, %arg1, low = [-1, 0], high = [1, 0], interior = [0, 0] : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
    %13 = stablehlo.dot_general %8, %8, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> : (tensor<4x4x4xf32>, tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
    %14 = stablehlo.convolution(%8, %8) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [1], pad = [[1, 2]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<4x4x4xf32>, tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
    %15 = stablehlo.reduce(%1 init: %arg1) applies stablehlo.add across dimensions = [0] : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
    %16:2 = stablehlo.reduce(%1 init: %arg1), (%3 init: %arg1) across dimensions = [1] : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<f32>, tensor<f32>) -> (tensor<4xf32>, tensor<4xf32>)
     reducer(%arg3: tensor<f32>, %arg5: tensor<f32>) (%arg4: tensor<f32>, %arg6: tensor<f32>)  {
      stablehlo.return %arg3, %arg6 : tensor<f32>, tensor<f32>
    }
    %17:2 = stablehlo.while(%arg7 = %16#1, %arg8 = %arg2) : tensor<4xf32>, tensor<i32> attributes {a.b = 1 : i64}
    cond {
      %18 = stablehlo.compare LT, %arg8, %arg2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %18 : tensor<i1>
    } do {
      stablehlo.return %arg7, %arg8 : tensor<4xf32>, tensor<i32>
    }
    %19 = "stablehlo.gather"(%1, %0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1]>, slice_sizes = array<i64: 1, 1>}> {a.b} : (tensor<4x4xf32>, tensor<2xi32>) -> tensor<f32>
    %20 = "stablehlo.all_reduce"(%19) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      stablehlo.return %arg9 : tensor<f32>
    }) : (tensor<f32>) -> tensor<f32>
    %21 = stablehlo.tuple %20, %arg2 : tuple<tensor<f32>, tensor<i32>>
    %22 = stablehlo.get_tuple_element %21[0] : (tuple<tensor<f32>, tensor<i32>>) -> tensor<f32>
    %23:2 = stablehlo.optimization_barrier %22, %arg2 : tensor<f32>, tensor<i32>
    %24 = stablehlo.reduce_precision %23#0, format = e5m10 : tensor<f32>
    %25 = stablehlo.create_token : !stablehlo.token
    %26 = call @declared(%24, %25) : (tensor<f32>, !stablehlo.token) -> tensor<f32>
    %27 = stablehlo.custom_call @"a b"(%26) {output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]} : (tensor<f32>) -> tensor<f32>
    %28 = stablehlo.composite "my.op" %27, %25 {decomposition = @declared} : (tensor<f32>, !stablehlo.token) -> tensor<f32>
    %29 = stablehlo.set_dimension_size %15, %arg2, dim = 0 : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<4>>
    %30 = stablehlo.uniform_quantize %9 : (tensor<2x2xf32>) -> tensor<2x2x!quant.uniform<i8<-127:127>:f32:0, {5.000000e-01:3, 2.000000e+00}>>
    %31 = chlo.erf %1 : tensor<4x4xf32> -> tensor<4x4xf32>
    %32:2 = chlo.top_k(%31, k = 2) : tensor<4x4xf32> -> (tensor<4x2xf32>, tensor<4x2xi32>)
    %33:2 = chlo.scan(%15) inits (%arg1) dimension=0 {
    ^bb0(%arg11: tensor<f32>, %arg12: tensor<f32>):
      stablehlo.return %arg11, %arg12 : tensor<f32>, tensor<f32>
    } : (tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
    %34 = mhlo.copy %31 : tensor<4x4xf32>
    %35 = shape.shape_of %34 : tensor<4x4xf32> -> tensor<2xindex>
    %36 = arith.constant 1 : index
    %37 = tensor.extract %35[%36] : tensor<2xindex>
    %38 = tensor.dim %34, %36 : tensor<4x4xf32>
    %39 = arith.index_cast %38 : index to i32
    %40 = tensor.from_elements %39, %39 : tensor<2xi32>
    %41 = shape.const_shape [4, 4] : tensor<2xindex>
    %42 = builtin.unrealized_conversion_cast %40 : tensor<2xi32> to tensor<2xindex>
    return %34 : tensor<4x4xf32>
  }
}
