load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "decompose",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ) + ["polynomials.inc"],
    hdrs = glob(
        ["*.h"],
        exclude = ["*_testing.h"],
    ),
    deps = [
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "decompose_test",
    srcs = glob([
        "*_test.cc",
        "*_testing.h",
    ]),
    deps = [
        ":decompose",
        "//hlo/builder",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
    ],
)
