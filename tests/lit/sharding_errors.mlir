// An error in the shardings has its place after other passes too.
// RUN: %exits 1 hlo-opt %s --passes=default,spmd 2>&1 | FileCheck %s --implicit-check-not=reproduce
// RUN: cat %s | %exits 1 hlo-opt - --passes=spmd 2>&1 | FileCheck %s

func.func @main(%x: tensor<8xf32> {mhlo.sharding = "{devices=[4]<=[4]}"}) -> tensor<8xf32> {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} is for 2 devices, but there are 4
  %y = stablehlo.negate %x {mhlo.sharding = "{devices=[2]<=[2]}"} : tensor<8xf32>
  %z = stablehlo.tanh %y : tensor<8xf32>
  return %z : tensor<8xf32>
}
