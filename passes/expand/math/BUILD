load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "math",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ) + [
        "bits.h",
        "families.h",
    ],
    hdrs = ["expansions.h"],
    implementation_deps = [
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "//passes/builder",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/strings",
    ],
    deps = ["//passes/core"],
)

hlopipe_cc_test(
    name = "math_test",
    srcs = glob([
        "*_test.cc",
        "*_testing.h",
    ]),
    deps = [
        ":math",
        "//hlo/eval:arguments",
        "//hlo/eval:closeness",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/text:parser",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/strings",
    ],
)
