#!/usr/bin/env bash
# The command line of hlo-run: exit codes, messages and output files.
set -euo pipefail
tool=$PWD/tools/hlo-run
model=$PWD/compiler/saved_model/testdata/sessions
cd "$TEST_TMPDIR"

# gives EXIT_CODE TEXT ARGUMENTS...
gives() {
  local code=0
  "$tool" "${@:3}" > log 2>&1 || code=$?
  [[ $code == "$1" && $(< log) == *"$2"* ]] || { echo "hlo-run ${*:3} exited with $code: $(< log)"; exit 1; }
}

echo 'main { t = (s4[2], bf16[]) constant(({-8, 3}, 1.5)) }' > source.hlo
echo 'main { p = (s4[2], token[], bf16[]) parameter(0) }' > same.hlo
echo 'main { p = (s4[2], f32[]) parameter(0) }' > other.hlo
echo 'main { p = f32[3] parameter(0) n = f32[3] negate(p) }' > negate.hlo
echo 'main { c = f32[] custom-call(), custom_call_target="mine" }' > custom.hlo

gives 0 "" source.hlo --outputs=values.npz
gives 0 $'arr_0 = s4[2] {-8, 3}\narr_1 = bf16[] 1.5' same.hlo --inputs=values.npz
gives 0 "$("$tool" negate.hlo --random-inputs=7)" negate.hlo --random-inputs=7 --passes=default
[[ $("$tool" negate.hlo --random-inputs=8) != $(< log) ]]

# Symbolic shapes get the sizes of the inputs, among which a token does not count.
cat > symbolic.mlir <<'END'
func.func @main(%t: !stablehlo.token, %x: tensor<?xi4>, %y: tensor<bf16>) -> tensor<i32> {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xi4>) -> tensor<i32>
  return %n : tensor<i32>
}
END
gives 0 "arr_0 = s32[] 2" symbolic.mlir --inputs=values.npz --backend=cpu
gives 0 "arr_0 = s32[] 5" symbolic.mlir --feed=1:5 --random-inputs=1

# Two devices, each of which has half of three elements, rounded up.
cat > pieces.hlo <<'END'
HloModule m, num_partitions=2
ENTRY main {
  p = s32[2] parameter(0), sharding={devices=[2]<=[2]}
  g = s32[4] all-gather(p), dimensions={0}, channel_id=1
  ROOT s = s32[3] slice(g), slice={[0:3]}, sharding={replicated}
}
END
sed '1s/$/, frontend_attributes={hlopipe_partitioned="true",hlopipe_whole_signature="(s32[3])->s32[3]"}/' pieces.hlo > marked.hlo
echo 'main { c = s32[2,2] constant({{1, 2}, {3, 4}}) }' | "$tool" - --outputs=stacked.npz
echo 'main { c = s32[3] constant({5, 6, 7}) }' | "$tool" - --outputs=whole.npz
gives 0 "s32[2,3] { { 1, 2, 3 }, { 1, 2, 3 } }" pieces.hlo --per-device --inputs=stacked.npz
gives 0 "arr_0 = s32[2,3]" marked.hlo --per-device --random-inputs=1
gives 0 "s32[3] {5, 6, 7}" marked.hlo --inputs=whole.npz --passes=default
gives 0 "arr_0 = s32[3]" marked.hlo --random-inputs=1
gives 1 "--per-device runs them all" pieces.hlo --random-inputs=1
gives 1 "first dimension must be 2" pieces.hlo --per-device --inputs=whole.npz
gives 1 "the whole of %p is s32[3]" marked.hlo --inputs=stacked.npz
gives 0 "s32[3] {5, 6, 7}" marked.hlo --inputs=whole.npz --backend=cpu
gives 0 "s32[2,3] { { 1, 2, 3 }, { 1, 2, 3 } }" pieces.hlo --per-device --inputs=stacked.npz --backend=cpu
gives 1 "g: all-gather needs several devices" pieces.hlo --random-inputs=1 --backend=cpu
cat > manual.hlo <<'END'
HloModule m, num_partitions=2
ENTRY main {
  p = s32[4] parameter(0), sharding={devices=[2]<=[2]}
  in = s32[2] custom-call(p), custom_call_target="SPMDFullToShardShape", sharding={manual}
  other = s32[2] collective-permute(in), source_target_pairs={{0,1},{1,0}}, channel_id=1, sharding={manual}
  ROOT out = s32[4] custom-call(other), custom_call_target="SPMDShardToFullShape", sharding={devices=[2]<=[2]}
}
END
gives 0 "check: the results are the interpreter's" manual.hlo --random-inputs=1 --backend=cpu --check

gives 1 "values.npz: parameter 0, %p: arr_1 holds raw 2-byte items, not f32" other.hlo --inputs=values.npz
gives 1 "takes 1 array, but the archive has 2" negate.hlo --inputs=values.npz
gives 1 "not an .npz archive" negate.hlo --inputs=negate.hlo
gives 1 "limit of 5 scalar operations" negate.hlo --random-inputs=1 --max-work=5
gives 1 "limit of 5 bytes" negate.hlo --random-inputs=1 --max-bytes=5
gives 2 "--random-inputs=SEED" negate.hlo
gives 2 "not both" negate.hlo --random-inputs=1 --inputs=values.npz
gives 2 "needs --backend=cpu" source.hlo --profile=layer
gives 2 "not the key" source.hlo --backend=cpu --profile=
gives 2 "not a positive number" source.hlo --benchmark=0

gives 0 $'arr_0 = s4[2] {-8, 3}\narr_1 = bf16[] 1.5' same.hlo --inputs=values.npz --backend=cpu
gives 0 "check: the results are the interpreter's" negate.hlo --random-inputs=1 --backend=cpu --check
gives 0 "(median of 3; least" negate.hlo --random-inputs=1 --backend=cpu --benchmark=3
gives 0 "(none)" negate.hlo --random-inputs=1 --backend=cpu --profile=layer
gives 1 "c: the CPU backend cannot compile custom-call to mine" custom.hlo --backend=cpu
# OpenMP may give fewer threads than it was asked for. There are kernels enough to be compiled in parts.
cat > product.hlo <<'END'
main {
  x = f32[256,256] parameter(0)
  a = f32[256,256] tanh(x)
  b = f32[256,256] dot(a, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  c = f32[256,256] erf(b)
  d = f32[256,256] exponential(c)
  e = f32[256,256] log-plus-one(d)
  best = (f32[256,99], s32[256,99]) topk(x), k=99, largest=true
  all = tuple(c, d, e, best)
}
END
for setting in OMP_DYNAMIC=true OMP_DYNAMIC=false OMP_THREAD_LIMIT=2 OMP_MAX_ACTIVE_LEVELS=0; do
  (export OMP_NUM_THREADS=5 OMP_WAIT_POLICY=passive "$setting" && gives 0 "check: the results" product.hlo --random-inputs=1 --backend=cpu --check)
done
# This pass changes values, on request.
echo 'main { p = f32[64] parameter(0) n = f4e2m1fn[64] convert(p) w = f32[64] convert(n) }' > lossy.hlo
gives 1 "the result is not the interpreter's: element" lossy.hlo --random-inputs=1 --backend=cpu --check --passes=simplify-fp-conversions

# A sharding that does not fit has its place.
echo 'main { p = f32[8] parameter(0), sharding={devices=[4]<=[4]}
n = f32[8] negate(p), sharding={devices=[2]<=[2]} }' > misfit.hlo
gives 1 "misfit.hlo:2:1: error: pass sharding-propagation" misfit.hlo --random-inputs=1 --passes=spmd

# Steps: an aliased result carries over, the others are stacked, and an input may have a part for each.
cat > step.hlo <<'END'
HloModule step, input_output_alias={ {1, 0}: (0, {1}) }
main {
  p = (token[], s32[]) parameter(0)
  x = s32[] parameter(1)
  total = s32[] get-tuple-element(p), index=1
  sum = s32[] add(total, x)
  state = (s32[]) tuple(sum)
  t = (s32[], (s32[])) tuple(total, state)
}
END
echo 'main { c = (s32[], s32[3]) constant((100, {1, 2, 3})) }' > batches.hlo
gives 0 "" batches.hlo --outputs=batches.npz
for backend in interpreter cpu; do
  gives 0 $'arr_0 = s32[3] {100, 101, 103}\narr_1 = s32[] 106' step.hlo --inputs=batches.npz --steps=3 --backend=$backend
done
gives 1 "with --steps: its first dimension must be 2" step.hlo --inputs=batches.npz --steps=2
gives 2 "at least 1" step.hlo --inputs=batches.npz --steps=0

# The weights that one run writes are inputs of another.
echo 'main { c = s32[2] constant({199, 67}) }' > ids.hlo
gives 0 "" ids.hlo --outputs=ids.npz
gives 0 "{ 408, 419 }, { 144, 155 }" "$model" --inputs=ids.npz
as_parameters=("$model" --weights=parameters --min-weight-bytes=64)
gives 0 "" "${as_parameters[@]}" --random-inputs=1
gives 0 "{ 408, 419 }, { 144, 155 }" "${as_parameters[@]}" --weights-file=/dev/null --inputs=ids.npz --inputs=weights.npz
gives 1 "takes 4 arrays" "${as_parameters[@]}" --inputs=ids.npz

cp values.npz before.npz
gives 1 "cannot evaluate %c" custom.hlo --outputs=values.npz
cmp values.npz before.npz
