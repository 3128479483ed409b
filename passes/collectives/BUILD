load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "collectives",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ) + ["questions.h"],
    hdrs = ["collectives.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/cost",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:device_groups",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_test(
    name = "collectives_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//hlo/verify:xla_constraints",
        "//passes:builtin",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/strings",
    ],
)
