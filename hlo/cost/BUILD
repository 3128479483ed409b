load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "cost",
    srcs = ["cost.cc"],
    hdrs = ["cost.h"],
    deps = [
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:custom_calls",
        "//hlo/ops:device_groups",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
    ],
)

hlopipe_cc_test(
    name = "cost_test",
    srcs = ["cost_test.cc"],
    deps = [
        ":cost",
        "//hlo/ir",
        "//hlo/ops:custom_calls",
        "//hlo/text:parser",
    ],
)
