// Cases for the rules that rearrange whole arrays.

#include <vector>

#include "passes/algebraic/testing/cases.h"

namespace hlopipe::algebraic {

std::vector<RuleCase> MovementCases() {
  return {
      // Broadcasts.
      {"broadcast-of-broadcast", R"(
        x = f32[3] parameter(0)
        a = f32[2,3] broadcast(x), dimensions={1}
        b = f32[2,4,3] broadcast(a), dimensions={0,2})",
       "broadcast(x)"},
      {"broadcast-to-reshape", R"(
        x = f32[3] parameter(0)
        b = f32[1,3] broadcast(x), dimensions={1})",
       "reshape(x)"},
      {"broadcast-of-reshape", R"(
        x = f32[3] parameter(0)
        r = f32[3,1] reshape(x)
        b = f32[3,2,1] broadcast(r), dimensions={0,2})",
       "broadcast(x)"},
      {"broadcast-of-reshape", R"(
        x = f32[6] parameter(0)
        r = f32[3,2] reshape(x)
        b = f32[3,2,2] broadcast(r), dimensions={0,2})",
       kDoesNotFire},
      {"rearrange-repeated", R"(
        x = f32[] parameter(0)
        b = f32[3] broadcast(x), dimensions={}
        r = f32[3] reverse(b), dimensions={0})",
       "broadcast(x)"},
      {"sink-broadcast", R"(
        x = f32[2,3] parameter(0)
        y = f32[3] parameter(1)
        a = f32[2,4,3] broadcast(x), dimensions={0,2}
        b = f32[2,4,3] broadcast(y), dimensions={2}
        s = f32[2,4,3] subtract(b, a))",
       "broadcast(subtract(broadcast(y), x))"},
      {"sink-broadcast", R"(
        x = f32[] parameter(0)
        c = f32[2] constant({3, 3})
        b = f32[2] broadcast(x), dimensions={}
        s = pred[2] compare(b, c), direction=LT)",
       "broadcast(compare(x, 3))"},
      {"sink-broadcast", R"(
        x = f32[3] parameter(0)
        a = f32[3,3] broadcast(x), dimensions={0}
        b = f32[3,3] broadcast(x), dimensions={1}
        s = f32[3,3] add(a, b))",
       kDoesNotFire},
      {"sink-broadcast", R"(
        x = f32[3] parameter(0)
        a = f32[3,2,3] broadcast(x), dimensions={0}
        b = f32[3,2,3] broadcast(x), dimensions={2}
        s = f32[3,2,3] add(a, b))",
       "broadcast(add(broadcast(x), broadcast(x)))"},

      // Reshapes.
      {"identity-reshape", R"(
        x = f32[3] parameter(0)
        r = f32[3] reshape(x))",
       "x"},
      {"sharding-reshape", R"(
        x = f32[4] parameter(0)
        t = f32[4] tanh(x)
        r = f32[4] reshape(t), sharding={devices=[2]0,1})",
       "tanh(x)"},
      {"sharding-reshape", R"(
        x = f32[4] parameter(0)
        t = f32[4] tanh(x), sharding={replicated}
        r = f32[4] reshape(t), sharding={devices=[2]0,1})",
       kDoesNotFire},
      {"reshape-of-reshape", R"(
        x = f32[6] parameter(0)
        a = f32[2,3] reshape(x)
        b = f32[3,2] reshape(a))",
       "reshape(x)"},
      {"reshape-of-broadcast", R"(
        x = f32[3] parameter(0)
        b = f32[4,3] broadcast(x), dimensions={1}
        r = f32[2,2,3,1] reshape(b))",
       "broadcast(x)"},
      {"reshape-of-broadcast", R"(
        x = f32[2,3] parameter(0)
        b = f32[4,2,3] broadcast(x), dimensions={1,2}
        r = f32[4,6] reshape(b))",
       "broadcast(reshape(x))"},
      {"reshape-of-broadcast", R"(
        x = f32[3] parameter(0)
        b = f32[4,3] broadcast(x), dimensions={1}
        r = f32[3,4] reshape(b))",
       kDoesNotFire},

      // Transposes and reverses.
      {"transpose-of-transpose", R"(
        x = f32[2,3,4] parameter(0)
        a = f32[3,2,4] transpose(x), dimensions={1,0,2}
        b = f32[3,4,2] transpose(a), dimensions={0,2,1})",
       "transpose(x)"},
      {"transpose-to-reshape", R"(
        x = f32[2,1,4] parameter(0)
        t = f32[1,2,4] transpose(x), dimensions={1,0,2})",
       "reshape(x)"},
      {"transpose-to-reshape", R"(
        x = f32[2,1,4] parameter(0)
        t = f32[4,1,2] transpose(x), dimensions={2,1,0})",
       kDoesNotFire},
      {"transpose-of-broadcast", R"(
        x = f32[3] parameter(0)
        b = f32[2,3] broadcast(x), dimensions={1}
        t = f32[3,2] transpose(b), dimensions={1,0})",
       "broadcast(x)"},
      {"transpose-of-broadcast", R"(
        x = f32[2,3] parameter(0)
        b = f32[2,3,4] broadcast(x), dimensions={0,1}
        t = f32[3,4,2] transpose(b), dimensions={1,2,0})",
       "broadcast(transpose(x))"},
      {"transpose-of-reshape", R"(
        x = f32[2,3] parameter(0)
        r = f32[2,1,3] reshape(x)
        t = f32[3,2,1] transpose(r), dimensions={2,0,1})",
       "reshape(transpose(x))"},
      {"identity-reverse", R"(
        x = f32[1,3] parameter(0)
        r = f32[1,3] reverse(x), dimensions={0})",
       "x"},
      {"reverse-of-reverse", R"(
        x = f32[2,3] parameter(0)
        a = f32[2,3] reverse(x), dimensions={0,1}
        b = f32[2,3] reverse(a), dimensions={1})",
       "reverse(x)"},

      // Iotas.
      {"unit-iota", R"(
        i = s32[1,3] iota(), iota_dimension=0)",
       "broadcast(0)"},
      {"broadcast-of-iota", R"(
        i = s32[3] iota(), iota_dimension=0
        b = s32[3,3] broadcast(i), dimensions={1})",
       "iota()"},
      {"broadcast-of-count", R"(
        c = f32[3] constant({0, 1, 2})
        b = f32[3,3] broadcast(c), dimensions={1})",
       "iota()"},
      {"broadcast-of-count", R"(
        c = f32[3] constant({-0.0, 1, 2})
        b = f32[3,3] broadcast(c), dimensions={1})",
       kDoesNotFire},
      {"transpose-of-iota", R"(
        i = s32[2,3,4] iota(), iota_dimension=0
        t = s32[3,4,2] transpose(i), dimensions={1,2,0})",
       "iota()"},
      {"reshape-of-iota", R"(
        i = s32[4,3] iota(), iota_dimension=1
        r = s32[2,2,3] reshape(i))",
       "iota()"},
      {"reshape-of-iota", R"(
        i = s32[4] iota(), iota_dimension=0
        r = s32[2,2] reshape(i))",
       kDoesNotFire},
      {"slice-of-iota", R"(
        i = s32[4,3] iota(), iota_dimension=1
        s = s32[1,2] slice(i), slice={[2:3], [0:2]})",
       "iota()"},
      {"slice-of-iota", R"(
        i = s32[4] iota(), iota_dimension=0
        s = s32[2] slice(i), slice={[1:3]})",
       kDoesNotFire},

      // Types and wrappers.
      {"right-identity", R"(
        x = c64[] parameter(0)
        one = c64[] constant((1, 0))
        m = c64[] multiply(x, one))",
       kDoesNotFire},
      {"divide-by-constant", R"(
        x = f32[3,2] parameter(0)
        c = f32[2] constant({2, 4})
        b = f32[3,2] broadcast(c), dimensions={1}
        d = f32[3,2] divide(x, b))",
       "multiply(x, broadcast({0.5, 0.25}))"},
      {"divide-by-constant", R"(
        x = f32[3] parameter(0)
        c = f32[3] constant({2, 10, 4})
        d = f32[3] divide(x, c))",
       "multiply(x, {0.5, 0.1, 0.25})"},
      {"bitcast-of-bitcast", R"(
        x = f32[3] parameter(0)
        a = s32[3] bitcast-convert(x)
        b = u32[3] bitcast-convert(a))",
       "bitcast-convert(x)"},
      {"reduce-precision-twice", R"(
        x = f32[3] parameter(0)
        a = f32[3] reduce-precision(x), exponent_bits=5, mantissa_bits=2
        b = f32[3] reduce-precision(a), exponent_bits=5, mantissa_bits=2)",
       "reduce-precision(x)"},
      {"identity-copy", R"(
        x = f32[2,3] parameter(0)
        c = f32[2,3] copy(x))",
       "x"},
      {"identity-copy", R"(
        x = f32[2,3] parameter(0)
        c = f32[2,3]{0,1} copy(x))",
       kDoesNotFire},
      {"merge-copies", R"(
        x = f32[24] parameter(0)
        a = f32[2,3,4] bitcast(x)
        b = f32[2,3,4]{0,1,2} copy(a)
        c = f32[2,3,4]{1,0,2} copy(b))",
       "copy(bitcast(x))"},
      {"merge-copies", R"(
        x = f32[6] parameter(0)
        a = f32[2,3] bitcast(x)
        b = f32[2,3]{0,1} copy(a)
        c = f32[2,3] copy(b))",
       "bitcast(x)"},
      {"merge-copies", R"(
        x = f32[6] parameter(0)
        a = f32[2,3] bitcast(x)
        b = f32[2,3] copy(a)
        c = f32[2,3] copy(b))",
       kDoesNotFire},
      {"bitcast-to-itself", R"(
        x = f32[2,3] parameter(0)
        b = f32[2,3] bitcast(x))",
       "x"},
      {"bitcast-to-itself", R"(
        x = f32[2,3] parameter(0)
        b = f32[2,3]{0,1} bitcast(x))",
       kDoesNotFire},
      {"merge-bitcasts", R"(
        x = f32[6] parameter(0)
        a = f32[2,3]{0,1} bitcast(x)
        b = f32[3,2] transpose(a), dimensions={1,0})",
       "bitcast(x)"},
      {"merge-bitcasts", R"(
        x = f32[6] parameter(0)
        a = f32[2,3] bitcast(x)
        b = f32[3,2] transpose(a), dimensions={1,0})",
       kDoesNotFire},
      {"static-size", R"(
        x = f32[2,3] parameter(0)
        s = s32[] get-dimension-size(x), dimensions={1})",
       "3"},
      {"static-size", R"(
        x = f32[<=3] parameter(0)
        s = s32[] get-dimension-size(x), dimensions={0})",
       kDoesNotFire},
      {"empty-result", R"(
        x = f32[3] parameter(0)
        s = f32[0] slice(x), slice={[1:1]})",
       "{}"},
      {"empty-result", R"(
        x = f32[0] parameter(0)
        c = f32[0] custom-call(x), custom_call_target="log",
            custom_call_has_side_effect=true)",
       kDoesNotFire},

      // Sinking.
      {"sink-reshape", R"(
        x = f32[6] parameter(0)
        y = f32[6] parameter(1)
        a = f32[2,3] reshape(x)
        b = f32[2,3] reshape(y)
        s = f32[2,3] add(a, b))",
       "reshape(add(x, y))"},
      {"sink-reshape", R"(
        x = f32[4,3] parameter(0)
        y = f32[3] parameter(1)
        a = f32[2,2,3] reshape(x)
        b = f32[2,2,3] broadcast(y), dimensions={2}
        s = f32[2,2,3] add(a, b))",
       "reshape(add(x, broadcast(y)))"},
      {"sink-reshape", R"(
        x = f32[2] parameter(0)
        c = f32[2,1] constant({{1}, {2}})
        a = f32[2,1] reshape(x)
        s = f32[2,1] add(a, c))",
       "reshape(add(x, {1, 2}))"},
      {"sink-reshape", R"(
        x = f32[6] parameter(0)
        y = f32[3,2] parameter(1)
        a = f32[2,3] reshape(x)
        b = f32[2,3] reshape(y)
        s = f32[2,3] add(a, b))",
       kDoesNotFire},
      {"sink-reshape", R"(
        x = f32[6] parameter(0)
        v = f32[] parameter(1)
        r = f32[2,3] reshape(x)
        high = f32[] constant(6)
        c = f32[2,3] clamp(v, r, high))",
       "reshape(clamp(v, x, 6))"},
      {"sink-transpose", R"(
        x = f32[2,3] parameter(0)
        y = f32[3] parameter(1)
        t = f32[3,2] transpose(x), dimensions={1,0}
        b = f32[3,2] broadcast(y), dimensions={0}
        s = f32[3,2] add(t, b))",
       "transpose(add(x, broadcast(y)))"},
      {"sink-transpose", R"(
        x = f32[3,3] parameter(0)
        t = f32[3,3] transpose(x), dimensions={1,0}
        s = f32[3,3] add(t, x))",
       kDoesNotFire},
  };
}

}  // namespace hlopipe::algebraic
