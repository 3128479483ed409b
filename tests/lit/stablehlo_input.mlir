// RUN: hlo-opt %s --feed=x:3 --passes=none --hide-metadata -o %t.hlo --audit=%t.json
// RUN: FileCheck %s < %t.hlo
// RUN: hlo-translate --mlir-to-hlo %s --feed=0:3 --hide-metadata | diff - %t.hlo
// CHECK: f32[3]{0} parameter(0)
// CHECK: ROOT {{.*}} = f32[3]{0} sine({{.*}}), frontend_attributes={unit="vector"}
func.func @main(%x: tensor<?xf32> loc("x")) -> tensor<?xf32> {
  %y = stablehlo.sine %x {mhlo.frontend_attributes = {unit = "vector"}} : tensor<?xf32> loc("wave")
  return %y : tensor<?xf32>
}
func.func private @unused(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.abs %x {mhlo.frontend_attributes = {unit = "scalar"}} : tensor<f32> loc("size")
  return %y : tensor<f32>
}

// It is read however it was saved.
// RUN: (printf '\xEF\xBB\xBF'; sed 's/$/\r/' %s) | gzip | hlo-opt - --feed=x:3 --passes=none --hide-metadata | diff - %t.hlo

// RUN: FileCheck %s --check-prefix=AUDIT < %t.json
// AUDIT: {"pass": "read", "kind": "eliminated", "instruction": "size", "key": "unit", "values": ["scalar"]}
// RUN: hlo-opt %s --feed=x:3 --explain=size -o /dev/null 2>&1 | FileCheck %s --check-prefix=EXPLAIN
// EXPLAIN: size is an op of the program
// EXPLAIN-NEXT: unit="scalar": eliminated, as the op left no instruction

// RUN: hlo-opt %s --feed=x:3 --emit=stablehlo -o %t.mlir
// RUN: FileCheck %s --check-prefix=BACK < %t.mlir
// BACK: stablehlo.sine {{.*}} {mhlo.frontend_attributes = {unit = "vector"}} : tensor<3xf32> loc(
// RUN: hlo-opt %t.mlir --emit=stablehlo --hide-metadata | FileCheck %s --check-prefix=BARE --implicit-check-not='loc('
// BARE: stablehlo.sine

// RUN: hlo-opt --compare %t.mlir %t.hlo
// RUN: sed 's/"vector"/"matrix"/' %t.mlir > %t.changed
// RUN: %exits 1 hlo-opt --compare %t.mlir %t.changed | FileCheck %s --check-prefix=CHANGED
// CHANGED: changed unit="vector" to "matrix"

// RUN: %exits 1 hlo-opt %s --feed=x 2>&1 | FileCheck %s --check-prefix=NO-SIZES
// NO-SIZES: the feed 'x' is not an argument's name or number and its sizes
// RUN: %exits 1 hlo-opt %s --feed=x:2x2 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: stablehlo_input.mlir:6:1: error: {{.*}}the argument 'x' is f32[?], and cannot have the sizes [2,2]
// RUN: hlo-opt %s --feed=x:3 --fetch=y -o /dev/null 2>&1 | FileCheck %s --check-prefix=FETCH
// FETCH: warning: {{.*}} is StableHLO, so fetches, a config and a signature do not apply to it
// RUN: %exits 2 hlo-translate --mlir-to-hlo --hlo-to-mlir %s

// A serialized Exported, of `x * y` for two platforms.
// RUN: hlo-opt %artifacts/scale.exported --feed=x:4x3 --feed=y:4x3 --platform=TPU | FileCheck %s --check-prefix=EXPORTED
// EXPORTED: ENTRY {{.*}}: f32[4,3], {{.*}}: s8[], {{.*}}: f32[4,3]) -> f32[4,3]
// RUN: %exits 1 hlo-opt %artifacts/scale.exported --feed=x:3x3 --feed=y:3x3 2>&1 | FileCheck %s --check-prefix=ODD
// ODD: Division had remainder 1
// RUN: %exits 1 hlo-opt %artifacts/scale.exported --platform=cuda 2>&1 | FileCheck %s --check-prefix=PLATFORM
// PLATFORM: scale.exported: it was exported for cpu, tpu, and not for the platform 'cuda'
// RUN: hlo-opt %artifacts/scale_static.exported --split-input-file -o /dev/null 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: of the 3 the module takes only those numbered {0, 2}
