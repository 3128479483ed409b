load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "control_flow",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo/base:status",
        "//hlo/cost",
        "//hlo/eval:evaluator",
        "//hlo/io:json",
        "//hlo/ir",
        "//hlo/ops",
        "//passes/cleanup",
        "//passes/core",
        "//passes/rules:definition",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "control_flow_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":control_flow",
        "//hlo/text:parser",
        "//passes:builtin",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/strings",
    ],
)
