// What StableHLO 0.9.0 could say.
module @first attributes {mhlo.num_partitions = 2 : i32} {
  func.func public @main(%x: tensor<4x4xf32> {mhlo.sharding = "{replicated}"}, %i: tensor<2x1xi32>, %bounded: tensor<?x2xf32, #stablehlo.bounds<8, ?>>, %token: !stablehlo.token) -> tensor<4x4xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %bits = stablehlo.constant dense<[true, false, true, true, false, false, false, false, true]> : tensor<9xi1>
    %trues = stablehlo.constant dense<true> : tensor<20xi1>
    %narrow = stablehlo.constant dense<[-8, 7, -1]> : tensor<3xi4>
    %complex = stablehlo.constant dense<(1.0, -2.0)> : tensor<2xcomplex<f32>>
    %none = stablehlo.constant dense<> : tensor<0xbf16>
    %dot = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0], precision = [DEFAULT, HIGHEST] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %exp = stablehlo.exponential %dot {mhlo.frontend_attributes = {hint = "1"}} : tensor<4x4xf32>
    %rows = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}> : (tensor<4x4xf32>, tensor<2x1xi32>) -> tensor<2x4xf32>
    %sum = "stablehlo.all_reduce"(%exp) <{channel_handle = #stablehlo.channel_handle<handle = 3, type = 0>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %add = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %add : tensor<f32>
    }) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %image = stablehlo.reshape %x : (tensor<4x4xf32>) -> tensor<1x4x4x1xf32>
    %conv = stablehlo.convolution(%image, %image) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f], window = {stride = [2, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x4x1xf32>, tensor<1x4x4x1xf32>) -> tensor<1x1x1x1xf32>
    %sent = "stablehlo.send"(%x, %token) <{channel_handle = #stablehlo.channel_handle<handle = 0, type = 2>, is_host_transfer = true}> : (tensor<4x4xf32>, !stablehlo.token) -> !stablehlo.token
    %less = stablehlo.compare LT, %zero, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %either = "stablehlo.if"(%less) ({
      stablehlo.return %sum : tensor<4x4xf32>
    }, {
      %negated = func.call @negate(%x) : (tensor<4x4xf32>) -> tensor<4x4xf32>
      stablehlo.return %negated : tensor<4x4xf32>
    }) : (tensor<i1>) -> tensor<4x4xf32>
    %custom = stablehlo.custom_call @target(%either) {api_version = 2 : i32, called_computations = [@negate], tolerance = -1.5 : f16, count = -3 : i16} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    return %custom : tensor<4x4xf32>
  }
  func.func private @negate(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %0 = stablehlo.negate %x : tensor<4x4xf32> loc("jit(f)/neg"(callsite("f.py":3:8 to :12 at "main.py":9:1)))
    return %0 : tensor<4x4xf32>
  }
}
