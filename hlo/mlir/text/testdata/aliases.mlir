// Aliases before and after their use, and a resource.
#file = loc("model.py":3:4 to :9)
!row = tensor<2xi16>
func.func @main(%x: !row loc("x")) -> !row attributes {my.hint = #hint} {
  %c = stablehlo.constant dense_resource<weights> : !row loc(#loc2)
  %sum = "stablehlo.add"(%x, %c) : (!row, !row) -> !row loc(fused<"why">[#loc2, unknown, "f.py":1:2 to 5:6])
  return %sum : !row loc(#loc)
}
#hint = [1, 2.5 : f16, array<i1: true>, #my.thing<(a) -> ">">, dense<"0x0100"> : tensor<2xi8>]
#loc = loc(unknown)
#loc1 = loc("f"(#file))
#loc2 = loc(callsite(#loc1 at #file))
{-#
  dialect_resources: {
    builtin: {
      weights: "0x020000000100FEFF"
    }
  }
#-}
