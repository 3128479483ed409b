load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "algebraic",
    srcs = [
        "algebraic.cc",
        "sort_simplifier.cc",
    ],
    hdrs = ["algebraic.h"],
    deps = [
        ":rules",
        "//passes/core",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_library(
    name = "rules",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "algebraic.cc",
            "sort_simplifier.cc",
            "*_test.cc",
        ],
    ),
    hdrs = [
        "dims.h",
        "families.h",
        "integer_range.h",
        "match.h",
        "replace.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        "//hlo/ir",
        "//hlo/ops",
        "//passes/core",
        "//passes/layout:moves",
        "//passes/rules:definition",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "algebraic_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":rules",
        "//hlo/builder:emitter",
        "//hlo/eval:arguments",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "//passes/algebraic/testing:cases",
        "//passes/core",
        "//passes/rules:definition",
        "//passes/testing:pass_fixture",
        "//passes/testing:same_values",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/strings",
    ],
)
