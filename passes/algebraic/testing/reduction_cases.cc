// Cases for the rules on reductions, dots and convolutions.

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "passes/algebraic/testing/cases.h"

namespace hlopipe::algebraic {
namespace {

std::string WithReducers(std::string_view entry) {
  return absl::StrCat(R"(
    sum {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT r = f32[] add(a, b)
    }
    max {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT r = f32[] maximum(a, b)
    }
    less {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT r = pred[] compare(a, b), direction=LT
    }
    ENTRY main {)",
                      entry, "\n}");
}

}  // namespace

std::vector<RuleCase> ReductionCases() {
  return {
      // Reductions.
      {"reduce-nothing", WithReducers(R"(
        x = f32[0,2] parameter(0)
        v = f32[] parameter(1)
        r = f32[2] reduce(x, v), dimensions={0}, to_apply=sum)"),
       "broadcast(v)"},
      {"reduce-to-reshape", WithReducers(R"(
        x = f32[1,2] parameter(0)
        zero = f32[] constant(0)
        r = f32[2] reduce(x, zero), dimensions={0}, to_apply=sum)"),
       "reshape(x)"},
      {"reduce-to-reshape", WithReducers(R"(
        x = f32[1,2] parameter(0)
        zero = f32[] constant(0)
        r = f32[2] reduce(x, zero), dimensions={0}, to_apply=max)"),
       kDoesNotFire},
      {"reduce-of-reduce", WithReducers(R"(
        x = f32[2,3,4] parameter(0)
        zero = f32[] constant(0)
        a = f32[3,4] reduce(x, zero), dimensions={0}, to_apply=sum
        b = f32[3] reduce(a, zero), dimensions={1}, to_apply=sum)"),
       "reduce(x, 0)"},
      {"reduce-of-reduce", WithReducers(R"(
        x = f32[2,3] parameter(0)
        one = f32[] constant(1)
        a = f32[3] reduce(x, one), dimensions={0}, to_apply=sum
        b = f32[] reduce(a, one), dimensions={0}, to_apply=sum)"),
       kDoesNotFire},
      {"reduce-of-reduce", WithReducers(R"(
        x = f32[2,3,4] parameter(0)
        low = f32[] constant(-inf)
        a = f32[3,4] reduce(x, low), dimensions={0}, to_apply=max
        b = f32[3] reduce(a, low), dimensions={1}, to_apply=max)"),
       "reduce(x, -inf)"},
      {"reduce-of-transpose", WithReducers(R"(
        x = f32[2,3,4] parameter(0)
        zero = f32[] constant(0)
        t = f32[4,2,3] transpose(x), dimensions={2,0,1}
        r = f32[4,3] reduce(t, zero), dimensions={1}, to_apply=sum)"),
       "transpose(reduce(x, 0))"},
      {"reduce-of-transpose", WithReducers(R"(
        x = f32[3,4] parameter(0)
        zero = f32[] constant(0)
        t = f32[4,3] transpose(x), dimensions={1,0}
        r = f32[] reduce(t, zero), dimensions={0,1}, to_apply=sum)"),
       "reduce(x, 0)"},
      {"reduce-of-reshape", WithReducers(R"(
        x = f32[2,3,4] parameter(0)
        zero = f32[] constant(0)
        s = f32[6,4] reshape(x)
        r = f32[4] reduce(s, zero), dimensions={0}, to_apply=sum)"),
       "reduce(x, 0)"},
      {"reduce-of-reshape", WithReducers(R"(
        x = f32[6] parameter(0)
        zero = f32[] constant(0)
        s = f32[2,3] reshape(x)
        r = f32[3] reduce(s, zero), dimensions={0}, to_apply=sum)"),
       kDoesNotFire},
      {"sum-of-negation", WithReducers(R"(
        x = f32[2,3] parameter(0)
        zero = f32[] constant(0)
        n = f32[2,3] negate(x)
        r = f32[3] reduce(n, zero), dimensions={0}, to_apply=sum)"),
       "negate(reduce(x, 0))"},
      {"reduce-of-repeats", WithReducers(R"(
        x = f32[3] parameter(0)
        low = f32[] constant(-inf)
        b = f32[2,3] broadcast(x), dimensions={1}
        r = f32[3] reduce(b, low), dimensions={0}, to_apply=max)"),
       "x"},
      {"reduce-of-repeats", WithReducers(R"(
        x = f32[3] parameter(0)
        zero = f32[] constant(0)
        b = f32[2,3] broadcast(x), dimensions={1}
        r = f32[3] reduce(b, zero), dimensions={0}, to_apply=sum)"),
       kDoesNotFire},
      {"unit-window", WithReducers(R"(
        x = f32[5] parameter(0)
        zero = f32[] constant(0)
        r = f32[3] reduce-window(x, zero), window={size=1 stride=2},
            to_apply=sum)"),
       "slice(x)"},
      {"pad-into-reduce-window", WithReducers(R"(
        x = f32[4] parameter(0)
        zero = f32[] constant(0)
        p = f32[7] pad(x, zero), padding=1_2
        r = f32[6] reduce-window(p, zero), window={size=2}, to_apply=sum)"),
       "reduce-window(x, 0)"},

      // Other callers.
      {"scatter-nothing", WithReducers(R"(
        x = f32[4] parameter(0)
        i = s32[0] parameter(1)
        u = f32[0] parameter(2)
        s = f32[4] scatter(x, i, u), update_window_dims={},
            inserted_window_dims={0}, scatter_dims_to_operand_dims={0},
            index_vector_dim=1, to_apply=sum)"),
       "x"},
      {"scatter-identity", WithReducers(R"(
        x = f32[4] parameter(0)
        i = s32[2] parameter(1)
        u = f32[2] constant({0, 0})
        s = f32[4] scatter(x, i, u), update_window_dims={},
            inserted_window_dims={0}, scatter_dims_to_operand_dims={0},
            index_vector_dim=1, to_apply=sum)"),
       "x"},
      {"map-to-elementwise", WithReducers(R"(
        x = f32[4] parameter(0)
        y = f32[4] parameter(1)
        m = f32[4] map(x, y), dimensions={0}, to_apply=max)"),
       "maximum(x, y)"},
      {"sort-of-one", WithReducers(R"(
        x = f32[4,1] parameter(0)
        s = f32[4,1] sort(x), dimensions={1}, to_apply=less)"),
       "x"},

      // Dots and convolutions.
      {"sum-of-no-products", R"(
        x = f32[2,0] parameter(0)
        y = f32[0,3] parameter(1)
        d = f32[2,3] dot(x, y), lhs_contracting_dims={1},
            rhs_contracting_dims={0})",
       "broadcast(0)"},
      {"dot-to-multiply", R"(
        x = f32[2,1] parameter(0)
        y = f32[1,3] parameter(1)
        d = f32[2,3] dot(x, y), lhs_contracting_dims={1},
            rhs_contracting_dims={0})",
       "multiply(broadcast(reshape(x)), broadcast(reshape(y)))"},
      {"dot-to-multiply", R"(
        x = f32[2,3] parameter(0)
        y = f32[3] parameter(1)
        d = f32[3,2] dot(x, y), lhs_batch_dims={1}, rhs_batch_dims={0},
            lhs_contracting_dims={}, rhs_contracting_dims={})",
       "multiply(transpose(x), broadcast(y))"},
      {"dot-to-multiply", R"(
        x = bf16[2,1] parameter(0)
        y = bf16[1,3] parameter(1)
        d = f32[2,3] dot(x, y), lhs_contracting_dims={1},
            rhs_contracting_dims={0})",
       kDoesNotFire},
      {"transpose-of-dot", R"(
        x = f32[2,4] parameter(0)
        y = f32[4,3,5] parameter(1)
        d = f32[2,3,5] dot(x, y), lhs_contracting_dims={1},
            rhs_contracting_dims={0}
        t = f32[3,5,2] transpose(d), dimensions={1,2,0})",
       "dot(y, x)"},
      {"transpose-of-dot", R"(
        x = f32[2,4] parameter(0)
        y = f32[4,3,5] parameter(1)
        d = f32[2,3,5] dot(x, y), lhs_contracting_dims={1},
            rhs_contracting_dims={0}
        t = f32[3,2,5] transpose(d), dimensions={1,0,2})",
       kDoesNotFire},
      {"transpose-into-dot-lhs", R"(
        x = f32[3,3] parameter(0)
        y = f32[3,2] parameter(1)
        t = f32[3,3] transpose(x), dimensions={1,0}
        d = f32[3,2] dot(t, y), lhs_contracting_dims={1},
            rhs_contracting_dims={0})",
       "dot(x, y)"},
      {"transpose-into-dot-lhs", R"(
        x = f32[2,3,4] parameter(0)
        y = f32[4] parameter(1)
        t = f32[3,2,4] transpose(x), dimensions={1,0,2}
        d = f32[3,2] dot(t, y), lhs_contracting_dims={2},
            rhs_contracting_dims={0})",
       kDoesNotFire},
      {"transpose-into-dot-rhs", R"(
        x = f32[2,3] parameter(0)
        y = f32[3,3] parameter(1)
        t = f32[3,3] transpose(y), dimensions={1,0}
        d = f32[2,3] dot(x, t), lhs_contracting_dims={1},
            rhs_contracting_dims={0})",
       "dot(x, y)"},
      {"transpose-into-input", R"(
        x = f32[4,3,2] parameter(0)
        k = f32[2,3,5] parameter(1)
        t = f32[2,4,3] transpose(x), dimensions={2,0,1}
        c = f32[2,3,5] convolution(t, k), window={size=2},
            dim_labels=b0f_0io->b0f)",
       "convolution(x, k)"},
      {"transpose-into-kernel", R"(
        x = f32[2,4,3] parameter(0)
        k = f32[3,5,2] parameter(1)
        t = f32[2,3,5] transpose(k), dimensions={2,0,1}
        c = f32[2,3,5] convolution(x, t), window={size=2},
            dim_labels=b0f_0io->b0f)",
       "convolution(x, k)"},
      {"transpose-of-convolution", R"(
        x = f32[2,4,3] parameter(0)
        k = f32[2,3,5] parameter(1)
        c = f32[2,3,5] convolution(x, k), window={size=2},
            dim_labels=b0f_0io->b0f
        t = f32[5,2,3] transpose(c), dimensions={2,0,1})",
       "convolution(x, k)"},
      {"pad-into-convolution", R"(
        x = f32[1,4,1] parameter(0)
        k = f32[2,1,1] constant({{{-3}}, {{0.1}}})
        zero = f32[] constant(0)
        p = f32[1,7,1] pad(x, zero), padding=0_0x1_2x0_0
        c = f32[1,6,1] convolution(p, k), window={size=2},
            dim_labels=b0f_0io->b0f)",
       "convolution(x, { { { -3 } }, { { 0.1 } } })"},
      {"pad-into-convolution", R"(
        x = s32[1,4,3] parameter(0)
        k = s32[2,3,5] parameter(1)
        zero = s32[] constant(0)
        p = s32[1,7,3] pad(x, zero), padding=0_0x1_2x0_0
        c = s32[1,6,5] convolution(p, k), window={size=2},
            dim_labels=b0f_0io->b0f)",
       "convolution(x, k)"},
      {"pad-into-convolution", R"(
        x = f32[1,4,3] parameter(0)
        k = f32[2,3,5] parameter(1)
        zero = f32[] constant(0)
        p = f32[1,7,3] pad(x, zero), padding=0_0x1_2x0_0
        c = f32[1,6,5] convolution(p, k), window={size=2},
            dim_labels=b0f_0io->b0f)",
       kDoesNotFire},
  };
}

}  // namespace hlopipe::algebraic
