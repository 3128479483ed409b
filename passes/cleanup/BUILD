load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "cleanup",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/shardy:names",
        "//passes/core",
        "//passes/rules:definition",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "cleanup_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":cleanup",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/strings",
    ],
)
