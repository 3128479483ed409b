load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "precision",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//passes/core",
        "//passes/rules:definition",
        "@com_google_absl//absl/algorithm:container",
    ],
)

hlopipe_cc_test(
    name = "precision_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":precision",
        "//hlo/text:parser",
        "//hlo/verify:verifier",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/strings",
    ],
)
