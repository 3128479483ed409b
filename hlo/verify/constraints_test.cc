// One accepted or refused instruction for each constraint on an opcode.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

// What the cases take their operands and callees from.
constexpr std::string_view kPrelude = R"(HloModule test
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT r = f32[] add(a, b)
}
less {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT r = pred[] compare(a, b), direction=LT
}
same {
  ROOT a = f32[4] parameter(0)
}
never {
  a = f32[4] parameter(0)
  ROOT r = pred[] constant(false)
}
step {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT r = (f32[], f32[]) tuple(a, b)
}
ENTRY main {
  f = f32[] parameter(0)
  v = f32[4] parameter(1)
  h = bf16[4] parameter(2)
  m = f32[2,3] parameter(3)
  n = f32[3,2] parameter(4)
  q = f32[3,3] parameter(5)
  i = s32[] parameter(6)
  j = s32[4] parameter(7)
  k = s32[3] parameter(8)
  u = u32[4] parameter(9)
  p = pred[] parameter(10)
  b = pred[4] parameter(11)
  c = c64[4] parameter(12)
  d = f32[<=4] parameter(13)
  x = f32[1,4,2] parameter(14)
  w = f32[2,2,3] parameter(15)
  t = (f32[4],s32[]) parameter(16)
  z = token[] parameter(17)
)";

struct Case {
  // What follows `r = `. More instructions may come after it.
  std::string_view instruction;
  std::string_view error;  // Empty if it is accepted.
  std::optional<size_t> operand;
};

constexpr Case kCases[] = {
    {"f32[4] add(v, h)"},
    {"f32[4] add(v, d)"},
    {"f32[4] add(v, m)",
     "operand 1 (m: f32[2,3]) must have the dimensions of operand 0 (v: "
     "f32[4])",
     1},
    {"f32[4] add(v, j)", "must have the element type of", 1},
    {"f32[4] add(t, t)", "must be an array", 0},
    {"f32[5] add(v, v)", "add 'r': is declared as f32[5], but yields f32[4]"},
    {"pred[4] subtract(b, b)", "integer, floating-point or complex", 0},
    {"s32[4] and(j, j)"},
    {"f32[4] and(v, v)", "integer or pred", 0},
    {"s32[4] floor(j)", "floating-point elements", 0},
    {"s32[4] sine(j)", "floating-point or complex", 0},
    {"f32[4] popcnt(v)", "integer elements", 0},
    {"f32[4] abs(c)"},
    {"u32[4] abs(u)", "signed", 0},
    {"f32[4] real(c)"},
    {"c64[4] complex(v, v)"},
    {"c64[4] complex(j, j)", "f32 or f64", 0},
    {"pred[4] is-finite(v)"},
    {"pred[4] compare(v, v), direction=LT"},
    {"pred[4] compare(j, j), direction=LT, type=TOTALORDER",
     "cannot be compared", 0},
    {"f32[4] select(b, v, v)"},
    {"f32[4] select(v, v, v)", "pred elements", 0},
    {"f32[4] select(p, v, v)"},
    {"f32[2,3] select(b, m, m)", "dimensions of", 0},
    {"f32[4] clamp(v, v, v)"},
    {"f32[4] clamp(f, v, f)"},
    {"f32[4] clamp(f, v, m)", "dimensions of", 2},
    {"f32[4] reduce-precision(v), exponent_bits=5, mantissa_bits=2"},
    {"f32[4] reduce-precision(v), exponent_bits=0, mantissa_bits=2",
     "exponent_bits"},
    {"s8[4] convert(v)"},
    {"s8[4] stochastic-convert(v, u)"},
    {"s8[4] stochastic-convert(v, j)", "unsigned elements", 1},
    {"u8[4,4] bitcast-convert(v)"},
    {"pred[4,4] bitcast-convert(v)"},
    {"pred[4,32] bitcast-convert(v)", "but yields pred[4,4]"},
    {"f64[2] bitcast-convert(v)", "must end in a dimension of size 2", 0},
    {"f32[2] constant({1, 2})"},
    {"s32[4] iota(), iota_dimension=0"},
    {"s32[4] iota(), iota_dimension=1", "out of range"},
    {"f32[2,4] broadcast(v), dimensions={1}"},
    {"f32[2,4] broadcast(v), dimensions={0}",
     "size of dimension 0 of the result", 0},
    {"f32[2,4] broadcast(v), dimensions={}", "one entry for each dimension"},
    {"f32[6] reshape(m)"},
    {"f32[5] reshape(m)", "has 6 elements", 0},
    {"s32[6] reshape(m)", "element type of the result", 0},
    {"f32[<=4] dynamic-reshape(d, i)"},
    {"f32[<=4] dynamic-reshape(d, f)", "must be s32[]", 1},
    {"f32[6] bitcast(m)"},
    {"f32[4] copy(v)"},
    {"f32[4] opt-barrier(v)"},
    {"f32[4] domain(v), domain={kind=\"sharding\", entry={maximal "
     "device=0}, exit={maximal device=1}}"},
    {"f32[3,2] transpose(m), dimensions={1,0}"},
    {"f32[3,2] transpose(m), dimensions={1,1}", "named twice"},
    {"f32[4] reverse(v), dimensions={0}"},
    {"f32[4] reverse(v), dimensions={1}", "out of range"},
    {"f32[2] slice(v), slice={[1:4:2]}"},
    {"f32[4] slice(v), slice={[1:5]}", "has no range [1:5]", 0},
    {"f32[2] slice(v), slice={[0:2:0]}", "stride"},
    {"f32[2] dynamic-slice(v, i), dynamic_slice_sizes={2}"},
    {"f32[5] dynamic-slice(v, i), dynamic_slice_sizes={5}", "has no slice", 0},
    {"f32[2] dynamic-slice(v, f), dynamic_slice_sizes={2}", "integer scalar",
     1},
    {"f32[3,3] dynamic-update-slice(q, m, i, i)"},
    {"f32[2,3] dynamic-update-slice(m, q, i, i)", "fit into", 1},
    {"f32[3,3] dynamic-update-slice(q, m, i)", "start indices"},
    {"f32[7] pad(v, f), padding=1_-1_1"},
    {"f32[4] pad(v, v), padding=0_0", "be a scalar", 1},
    {"f32[0] pad(v, f), padding=-5_0", "negative size"},
    {"f32[4] pad(v, f), padding=0_0_4611686018427387904", "too large"},
    {"f32[5,3] concatenate(m, q), dimensions={0}"},
    {"f32[5,3] concatenate(m, n), dimensions={0}", "in dimension 1", 1},
    {"s32[] get-dimension-size(d), dimensions={0}"},
    {"f32[<=4] set-dimension-size(v, i), dimensions={0}"},
    {"f32[4,3] gather(m, j), offset_dims={1}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=1, slice_sizes={1,3}"},
    {"f32[4,3] gather(m, v), offset_dims={1}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=1, slice_sizes={1,3}",
     "integer elements", 1},
    {"f32[4,3] gather(m, j), offset_dims={1}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=2, slice_sizes={1,3}",
     "index_vector_dim=2", 1},
    {"f32[4,3] gather(m, j), offset_dims={1}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=0, slice_sizes={1,3}",
     "index vectors of length 4", 1},
    {"f32[4,3] gather(m, j), offset_dims={1}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=1, slice_sizes={2,3}",
     "at most 1"},
    {"f32[4,4] gather(m, j), offset_dims={1}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=1, slice_sizes={1,4}",
     "has no slice", 0},
    {"f32[4,3] gather(m, j), offset_dims={2}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=1, slice_sizes={1,3}",
     "offset_dims: dimension 2"},
    {"f32[4,3] gather(m, j), offset_dims={}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=1, slice_sizes={1,3}",
     "1 window dimensions", 0},
    {"f32[4] scatter(v, j, v), update_window_dims={}, "
     "inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
     "index_vector_dim=1, to_apply=sum"},
    {"f32[4] scatter(v, k, v), update_window_dims={}, "
     "inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
     "index_vector_dim=1, to_apply=sum",
     "one window for each index", 2},
    {"f32[4] scatter(v, j, m), update_window_dims={}, "
     "inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
     "index_vector_dim=1, to_apply=sum",
     "must have rank 1", 2},
    {"f32[4] scatter(v, j, j), update_window_dims={}, "
     "inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
     "index_vector_dim=1, to_apply=sum",
     "element type", 2},
    {"f32[2] reduce(m, f), dimensions={1}, to_apply=sum"},
    {"f32[2] reduce(m, i), dimensions={1}, to_apply=sum",
     "be a scalar with the element type", 1},
    {"f32[2] reduce(m, f), dimensions={2}, to_apply=sum", "out of range"},
    {"f32[2] reduce(m, f), dimensions={1}, to_apply=less", "must return f32[]"},
    {"f32[2] reduce(m, f), dimensions={1}, to_apply=same",
     "must have 2 parameters"},
    {"f32[2] reduce-window(v, f), window={size=2 stride=2}, to_apply=sum"},
    {"f32[2] reduce-window(v, f), window={size=2 stride=0}, to_apply=sum",
     "must be positive"},
    {"f32[2] reduce-window(m, f), window={size=2}, to_apply=sum",
     "window must have one entry"},
    {"f32[4] select-and-scatter(v, v, f), window={size=1}, select=less, "
     "scatter=sum"},
    {"f32[4] select-and-scatter(v, v, f), window={size=2}, select=less, "
     "scatter=sum",
     "must be f32[3]", 1},
    {"f32[4] map(v, v), dimensions={0}, to_apply=sum"},
    {"f32[4] sort(v), dimensions={0}, to_apply=less"},
    {"f32[4] sort(v), dimensions={0}, to_apply=sum", "must return pred[]"},
    {"s32[4] sort(j), dimensions={0}, to_apply=less",
     "is f32[], but is given s32[]"},
    {"(f32[2], s32[2]) topk(v), k=2, largest=true"},
    {"(f32[5], s32[5]) topk(v), k=5, largest=true", "k=5", 0},
    {"(f32[4], f32[]) scan(v, f), dimensions={0}, num_carries=1, "
     "to_apply=step"},
    {"f32[2,2] dot(m, n), lhs_contracting_dims={1}, "
     "rhs_contracting_dims={0}"},
    {"f32[2,3] dot(m, m), lhs_contracting_dims={1}, "
     "rhs_contracting_dims={0}",
     "contracting dimensions", 1},
    {"f32[2,2] scaled-dot(m, n, m, n), lhs_contracting_dims={1}, "
     "rhs_contracting_dims={0}"},
    {"f32[4,2,2] ragged-dot(m, n, j), lhs_contracting_dims={1}, "
     "rhs_contracting_dims={0}, lhs_ragged_dims={1}"},
    {"f32[2,2] ragged-dot(m, n, j), lhs_contracting_dims={1}, "
     "rhs_contracting_dims={0}, lhs_ragged_dims={0}",
     "rhs_group_dims"},
    {"f32[1,3,3] convolution(x, w), window={size=2}, "
     "dim_labels=b0f_0io->b0f"},
    {"f32[1,3,3] convolution(x, w), window={size=2}, "
     "dim_labels=b0f_0io->b0f, feature_group_count=2",
     "input features", 1},
    {"f32[1,3,3] convolution(x, w), window={size=2}, "
     "dim_labels=b0f_0io->b0f, batch_group_count=3",
     "batch that splits", 0},
    {"(f32[1,3], s32[1,3]) parameter(18)  e = f32[2,3] convolution(m, r), "
     "dim_labels=bf_io->bf, sparsity_config={rhs={sparsity=1x3 dimension=0}}"},
    {"(f32[1,3], s32[1,3]) parameter(18)  e = f32[2,3] convolution(m, r), "
     "dim_labels=bf_io->bf, sparsity_config={rhs={sparsity=1x4 dimension=0}}",
     "input features", 1},
    {"f32[2,3] convolution(m, t), dim_labels=bf_io->bf", "must be an array", 1},
    {"f32[1,2,3] convolution(x, w), window={size=3}, "
     "dim_labels=b0f_0io->b0f",
     "window's size 3", 1},
    {"f32[4] batch-norm-inference(v, v, v, v, v), epsilon=0.1, "
     "feature_index=0"},
    {"(f32[4], f32[4], f32[4]) batch-norm-training(v, v, v), "
     "epsilon=0.1, feature_index=0"},
    {"(f32[4], f32[4], f32[4]) batch-norm-grad(v, v, v, v, v), "
     "epsilon=0.1, feature_index=0"},
    {"f32[2,3] batch-norm-inference(m, v, v, v, v), epsilon=0.1, "
     "feature_index=0",
     "must be f32[2]", 1},
    {"c64[3] fft(v), fft_type=RFFT, fft_length={4}"},
    {"f32[6] fft(c), fft_type=IRFFT, fft_length={6}"},
    {"f32[4] fft(c), fft_type=IRFFT, fft_length={4}",
     "must end in dimensions {3}", 0},
    {"c64[4] fft(v), fft_type=FFT, fft_length={4}", "complex elements", 0},
    {"c64[4] fft(c), fft_type=FFT, fft_length={3}",
     "must end in dimensions {3}", 0},
    {"f32[3,3] cholesky(q)"},
    {"f32[2,3] cholesky(m)", "square", 0},
    {"f32[2,3] triangular-solve(q, m), transpose_a=NO_TRANSPOSE"},
    {"f32[3,2] triangular-solve(q, n), transpose_a=NO_TRANSPOSE",
     "as many columns", 1},
    {"f32[4] rng(f, f), distribution=rng_normal"},
    {"s32[4] rng(i, i), distribution=rng_normal", "cannot draw"},
    {"(u32[4], u32[8]) rng-bit-generator(u), algorithm=rng_default"},
    {"u64[2] rng-get-and-update-state(), delta=1"},
    {"(f32[4], token[]) tuple(v, z)"},
    {"s32[] get-tuple-element(t), index=1"},
    {"s32[] get-tuple-element(t), index=2", "no element with index 2", 0},
    {"bf16[4] get-tuple-element(t), index=0", "yields f32[4]"},
    {"f32[4] call(v), to_apply=same"},
    {"f32[4] call(h), to_apply=same", "like parameter 0 of computation same",
     0},
    {"f32[4] fusion(v), kind=kLoop, calls=same"},
    {"f32[4] while(v), condition=never, body=same"},
    {"f32[4] while(v), condition=same, body=same", "must return pred[]"},
    {"f32[4] conditional(p, v, v), true_computation=same, "
     "false_computation=same"},
    {"f32[4] conditional(i, v, v), branch_computations={same, never}",
     "must return f32[4]"},
    {"f32[4] conditional(f, v), branch_computations={same}", "must be s32[]",
     0},
    {"f32[4] custom-call(m), custom_call_target=\"f\""},
    {"token[] after-all(z, z)"},
    {"token[] after-all(z, v)"},
    {"f32[4] add-dependency(v, v)", "must be a token", 1},
    {"f32[4] add-dependency(v, z)"},
    {"((f32[4]), f32[4], s32[]) async-start(v), calls=same  e = "
     "((f32[4]), f32[4], s32[]) async-update(r)  g = f32[4] "
     "async-done(e)"},
    {"((f32[]), ()) async-start(f), calls=step  e = ((f32[], f32[]), (f32[]), "
     "s32[]) async-update(r, f)  g = (f32[], f32[]) async-done(e)"},
    {"((f32[4]), s32[4]) async-start(v), calls=same",
     "must be a tuple that starts with (f32[4]) and f32[4]"},
    {"((s32[]), ()) async-start(i), calls=sum", "like parameter 0", 0},
    {"((f32[]), ()) async-start(f), calls=sum  e = ((f32[]), ()) "
     "async-update(r, f)",
     "must be a tuple that starts with (f32[], f32[])"},
    {"((), f32[]) async-start(), calls=sum  e = ((), ()) async-update(r)",
     "must be a tuple that starts with () and f32[]"},
    {"((f32[]), ()) async-start(f), calls=sum  e = f32[] async-done(r)",
     "must start with (f32[], f32[]) and f32[]", 0},
    {"u32[] partition-id()"},
    {"u32[] replica-id()"},
    {"f32[4] collective-broadcast(v), replica_groups={}"},
    {"(f32[4], f32[], pred[]) collective-broadcast(v, f, p, k), "
     "has_dynamic_root=true"},
    {"f32[4] collective-broadcast(v, k), has_dynamic_root=true",
     "must be s32[1]", 1},
    {"f32[4] collective-broadcast(v), has_dynamic_root=true",
     "at least 2 operands"},
    {"(f32[8], f32[]) all-gather(v, f), dimensions={0}"},
    {"(f32[8], s32[]) all-gather(v, f), dimensions={0}", "only orders", 1},
    {"(f32[], f32[8]) all-gather(f, v), dimensions={0}", "out of range"},
    {"((f32[4], token[]), (f32[8], token[])) all-gather-start(v, z), "
     "dimensions={0}"},
    {"(f32[2], f32[]) reduce-scatter(v, f), dimensions={0}, to_apply=sum"},
    {"(f32[4], token[]) all-reduce(v, z), to_apply=sum"},
    {"(token[], f32[4]) all-reduce(z, v), to_apply=sum", "must be an array", 0},
    {"(f32[4], f32[]) all-to-all(v, f), dimensions={0}"},
    {"token[] outfeed(v, z), sharding={devices=[2]<=[2]}"},
    {"f32[4] all-reduce(v), replica_groups={}, to_apply=sum"},
    {"f32[4] all-reduce-start(v), replica_groups={}, to_apply=sum  e = "
     "f32[4] all-reduce-done(r)"},
    {"f32[8] all-gather(v), replica_groups={{0,1}}, dimensions={0}"},
    {"f32[7] all-gather(v), replica_groups={{0,1}}, dimensions={0}",
     "cannot be gathered", 0},
    {"(f32[4], f32[8]) all-gather-start(v), replica_groups={{0,1}}, "
     "dimensions={0}  e = f32[8] all-gather-done(r)"},
    {"f32[2] reduce-scatter(v), replica_groups={{0,1}}, dimensions={0}, "
     "to_apply=sum"},
    {"f32[4] all-to-all(v), replica_groups={{0,1}}, dimensions={0}"},
    {"f32[4] ragged-all-to-all(v, v, j, j, j, j), replica_groups={{0,1}}"},
    {"f32[4] collective-permute(v), source_target_pairs={{0,1}}"},
    {"f32[4] collective-permute(v), source_target_pairs={{0,1},{0,2}}",
     "twice as a source"},
    {"(f32[4], f32[4]) collective-permute-start(v), "
     "source_target_pairs={{0,1}}  e = f32[4] collective-permute-done(r)"},
    {"(f32[4], f32[4], u32[]) copy-start(v)  e = f32[4] copy-done(r)"},
    {"f32[4] copy-done(t)", "must come from copy-start", 0},
    {"(f32[4], u32[], token[]) send(v, z), channel_id=1  e = token[] "
     "send-done(r), channel_id=1"},
    {"(f32[4], u32[], token[]) send(v, z), channel_id=1  e = token[] "
     "send-done(r), channel_id=2",
     "same channel_id", 0},
    {"(f32[4], u32[], token[]) recv(z), channel_id=1  e = (f32[4], "
     "token[]) recv-done(r), channel_id=1"},
    {"(f32[4], token[]) infeed(z)"},
    {"token[] outfeed(v, z), outfeed_shape=f32[4]"},
    {"token[] outfeed(v, z), outfeed_shape=f32[5]", "must be f32[5]", 0},
    {"f32[4] negate(v), sharding={devices=[2,1]<=[2]}", "does not suit f32[4]"},
};

std::string TextOf(std::string_view instruction) {
  return absl::StrCat(kPrelude, "  r = ", instruction, "\n}");
}

TEST(ConstraintsTest, AcceptsOrNamesTheFault) {
  for (const Case& test : kCases) {
    SCOPED_TRACE(test.instruction);
    const auto module = ParseModule(TextOf(test.instruction));
    EXPECT_OK(module);
    if (!module.ok()) continue;
    const absl::Status status = VerifyModule(**module);
    if (test.error.empty()) {
      EXPECT_OK(status);
      continue;
    }
    EXPECT_ERROR(status, test.error);
    EXPECT_EQ(GetErrorSite(status).instruction_id,
              (*module)->entry()->last()->id());
    EXPECT_EQ(GetErrorSite(status).operand_index, test.operand);
  }
}

// Every opcode is accepted somewhere, and refused once its shape is wrong or,
// where any shape will do, once it has none.
TEST(ConstraintsTest, CoversEveryOpcode) {
  std::vector<std::string> accepted;
  for (const Case& test : kCases) {
    if (test.error.empty()) accepted.emplace_back(test.instruction);
  }
  for (const OpcodeInfo& info : kOpcodes) {
    if ((info.traits & OpcodeInfo::kElementwise) == 0) continue;
    for (std::string_view form :
         {"f32[4] $0(v)", "f32[4] $0(v, v)", "s32[4] $0(j)", "s32[4] $0(j, j)"})
      accepted.push_back(absl::Substitute(form, info.name));
  }
  absl::flat_hash_set<Opcode> covered = {Opcode::kUnknown};
  for (const std::string& text : accepted) {
    const auto parsed = ParseModule(TextOf(text));
    if (!parsed.ok() || !VerifyModule(**parsed).ok()) continue;
    Module& module = **parsed;
    for (Instruction* instruction : module.entry()->instructions()) {
      if (!covered.insert(instruction->opcode()).second) continue;
      const Shape right = instruction->shape();
      const bool any_shape = instruction->is(Opcode::kParameter) ||
                             instruction->is(Opcode::kCustomCall);
      module.SetShape(
          instruction,
          any_shape ? Shape() : Shape::Tuple(module.context(), {right}));
      EXPECT_EQ(GetErrorSite(VerifyModule(module)).instruction_id,
                instruction->id())
          << text;
      module.SetShape(instruction, right);
    }
  }
  for (int i = 0; i < kNumOpcodes; ++i)
    EXPECT_TRUE(covered.contains(static_cast<Opcode>(i))) << kOpcodes[i].name;
}

}  // namespace
}  // namespace hlopipe
