load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "fusion",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//hlo/ir",
        "//hlo/ops",
        "//passes/core",
        "//passes/layout:moves",
        "//passes/rules:definition",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "fusion_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":fusion",
        "//passes/testing:pass_fixture",
    ],
)
