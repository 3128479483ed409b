load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "propagation",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:custom_calls",
        "//hlo/ops:dimension_map",
        "//hlo/shardy",
        "//hlo/shardy:names",
        "//hlo/shardy:sharding_rule",
        "//passes/core",
        "//passes/spmd:blame",
        "//passes/spmd:split",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/container:node_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "propagation_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//hlo/ir",
        "//hlo/ops:custom_calls",
        "//hlo/ops:dimension_map",
        "//passes/core",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/strings",
    ],
)
