load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "partition",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "partition.h",
        ],
    ),
    hdrs = ["partition.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/builder:emitter",
        "//hlo/eval:pieces",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/shardy:names",
        "//hlo/shardy:sharding_rule",
        "//passes/alias",
        "//passes/core",
        "//passes/spmd:blame",
        "//passes/spmd:split",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "partition_test",
    srcs = ["partition_test.cc"],
    deps = [
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/text:parser",
        "//hlo/verify:verifier",
        "//hlo/verify:xla_constraints",
        "//passes:builtin",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)
