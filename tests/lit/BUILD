load("//bazel:cc.bzl", "hlopipe_cc_binary")

hlopipe_cc_binary(
    name = "faulty-opt",
    testonly = True,
    srcs = ["faulty_opt.cc"],
    deps = [
        "//compiler/api",
        "//hlo/base:status",
        "//hlo/ir",
        "//passes/core",
        "//tools:hlo_opt",
        "@com_google_absl//absl/status",
    ],
)

sh_test(
    name = "lit_test",
    srcs = ["run_lit.sh"],
    data = glob(
        ["*"],
        exclude = ["BUILD"],
    ) + [
        ":faulty-opt",
        "//compiler/saved_model:testdata",
        "//examples:build_graph",
        "//examples:dense.pbtxt",
        "//examples/backend",
        "//examples/backend:backend-opt",
        "//examples/backend:backend-run",
        "//examples/backend:log_determinant.hlo",
        "//examples/backend:model.hlo",
        "//examples/backend:model.pbtxt",
        "//examples/stages:model.hlo",
        "//examples/stages:stages-opt",
        "//hlo/mlir/bytecode:testdata",
        "//hlo/stablehlo:testdata",
        "//tools:hlo-opt",
        "//tools:hlo-run",
        "//tools:hlo-translate",
    ],
    visibility = ["//tests/integration/install:__pkg__"],
)
