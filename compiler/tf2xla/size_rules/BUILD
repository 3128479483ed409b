load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//compiler/tf2xla/kernels:__pkg__"])

hlopipe_cc_library(
    name = "padded_ops",
    srcs = ["padded_ops.cc"],
    hdrs = ["padded_ops.h"],
    deps = [
        "//compiler/tf2xla:kernel",
        "//compiler/tf2xla/kernels:array_operands",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "size_rules",
    srcs = glob(["*_rules.cc"]) + [
        "labels.cc",
        "labels.h",
    ],
    hdrs = ["size_rules.h"],
    deps = [
        ":padded_ops",
        "//compiler/tf2xla:kernel",
        "//compiler/tf2xla/kernels:array_operands",
        "//compiler/tf2xla/kernels:operands",
        "//compiler/tf2xla/kernels:slice_index",
        "//compiler/tf2xla/kernels:window_geometry",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_test(
    name = "size_rules_test",
    srcs = ["size_rules_test.cc"],
    deps = [
        "//compiler/graph:op_registry",
        "//compiler/tf2xla:graph_text",
        "//compiler/tf2xla:kernel_testing",
        "//compiler/tf2xla:lower_graph",
        "//compiler/tf2xla/kernels:builtin_kernels",
        "//hlo/base:status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
