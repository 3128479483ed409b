#!/usr/bin/env bash
# Builds the example backend in a workspace of its own, which names the last commit by a git URL.
set -euo pipefail
cd "$(dirname "$0")/../../.."
source tests/integration/install/scratch.sh
source "$checkout/bazel/environment.sh"
ensure_environment "$checkout/environment.yml"
prefix=$(environment_prefix "$checkout/environment.yml")

# Any Bazel 7 would do. It is told nothing about the environment, and has only the system's programs on PATH.
bazel() {
  env -u HLOPIPE_PREFIX PATH=/usr/bin:/bin JAVA_HOME="$prefix/lib/jvm" \
    "$prefix/bin/bazel-real" --output_user_root="$prefix/share/bazel" --nohome_rc "$@"
}
trap 'bazel clean --expunge; rm -rf "$scratch"' EXIT

cat >.bazelrc <<END
common --noenable_bzlmod
# Only for speed.
build --disk_cache="$cache/disk" --jobs=${JOBS:-auto}
END
cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")

git_repository(
    name = "hlopipe",
    remote = "file://$checkout",
    commit = "$(git -C "$checkout" rev-parse HEAD)",
)

load("@hlopipe//:workspace.bzl", "hlopipe_workspace")

hlopipe_workspace()
END
cp -R "$checkout/examples/backend" backend
sed -i 's|"//:|"@hlopipe//:|' backend/BUILD
cp "$checkout"/examples/{build_graph.cc,dense.pbtxt,lower.c} .
cat >BUILD <<'END'
load("@hlopipe//:defs.bzl", "hlopipe_lower")

hlopipe_lower(name = "dense", graph = "dense.pbtxt", feeds = ["x:8x4"], fetches = ["relu"])

hlopipe_lower(name = "gate", graph = "//backend:model.pbtxt", passes = ["compile"], tool = "//backend:backend-opt")

cc_binary(
    name = "lower",
    srcs = ["lower.c", "@hlopipe//compiler/api/c:libhlopipe.so"],
    deps = ["@hlopipe//compiler/api/c:header"],
)

cc_binary(name = "build_graph", srcs = ["build_graph.cc"], deps = ["@hlopipe//:graph"])

cc_library(name = "intruder", deps = ["@hlopipe//hlo/ir"], tags = ["manual"])
END

bazel test --keep_going --test_output=errors //...
expect 'custom-call f32[8,16]' bazel-bin/backend/backend backend/model.hlo
expect 'f32[8,2]{1,0} dot(' cat bazel-bin/dense.hlo
expect 'logistic(' cat bazel-bin/gate.hlo
expect '// multiply unit=vector' bazel-bin/lower dense.pbtxt
expect 'device="1",layer="dense"' bazel-bin/build_graph
refuses 'is not visible' bazel build //:intruder

# The environment's protobuf is built on the environment's abseil.
mkdir abseil && touch abseil/WORKSPACE
sed -i 's|^hlopipe_workspace()|local_repository(name = "com_google_absl", path = "abseil")\n&|' WORKSPACE
refuses 'must define @com_google_protobuf' bazel build @com_google_protobuf//:protobuf
echo PASSED
