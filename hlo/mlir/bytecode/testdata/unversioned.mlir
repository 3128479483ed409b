// What plain bytecode can hold, and a portable artifact cannot.
module {
  func.func @main(%x: tensor<8xf32>) -> tensor<2xf32> {
    %0 = stablehlo.constant dense_resource<weights> : tensor<2xf32>
    %1 = stablehlo.constant dense_resource<__elided__> : tensor<64xf32>
    %2:2 = chlo.top_k(%x, k = 2) : tensor<8xf32> -> (tensor<2xf32>, tensor<2xi32>)
    %3 = chlo.broadcast_compare %x, %x {comparison_direction = #chlo<comparison_direction GE>} : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xi1>
    %4 = "mhlo.copy"(%x) <{cross_program_prefetch_index = 1 : i32}> : (tensor<8xf32>) -> tensor<8xf32>
    %5 = "unknown.op"(%4) <{size = 1 : ui8}> {flags = array<i1: true, false>, mode = #unknown.mode<fast>} : (tensor<8xf32>) -> tuple<tensor<f32>, tensor<*xf16>>
    %6 = chlo.scan(%x) inits() dimension=0 {
    ^bb0(%element: tensor<f32>):
      stablehlo.return %element : tensor<f32>
    } : (tensor<8xf32>) -> tensor<8xf32>
    return %2#0 : tensor<2xf32>
  }
}
{-# dialect_resources: {builtin: {weights: "0x100000000000803F000000C0"}} #-}
