load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "padded_values",
    srcs = ["padded_values.cc"],
    hdrs = ["padded_values.h"],
    implementation_deps = [
        "//hlo/base:status",
        "//hlo/ops:dynamic_sizes",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
    deps = [
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_library(
    name = "dynamic",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "padded_values.*",
            "padder.h",
        ],
    ),
    hdrs = ["padder.h"],
    implementation_deps = [
        ":padded_values",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ops",
        "//hlo/ops:dynamic_sizes",
        "//hlo/ops:element_taken",
        "//hlo/ops:reshape_groups",
        "//passes/builder",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
    deps = [
        "//hlo/ir",
        "//passes/core",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "dynamic_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":padded_values",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//passes:builtin",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/strings",
    ],
)
