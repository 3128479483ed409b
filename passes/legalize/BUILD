load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

# The manual quotes it.
exports_files(["legalize_test.cc"])

hlopipe_cc_library(
    name = "legalize",
    srcs = [
        "accuracy.cc",
        "accuracy.h",
        "expander.cc",
        "expander.h",
        "legalize.cc",
        "report.cc",
        "report.h",
    ],
    hdrs = ["legalize.h"],
    implementation_deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops:dynamic_sizes",
        "//passes/dynamic",
        "//passes/expand",
        "//passes/legalize/types",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
    deps = ["//passes/core"],
)

hlopipe_cc_library(
    name = "target_file",
    srcs = [
        "forms.cc",
        "forms.h",
        "target_file.cc",
    ],
    hdrs = ["target_file.h"],
    implementation_deps = [
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/io:json",
        "//hlo/ir",
        "//hlo/ops",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
    deps = ["@com_google_absl//absl/status"],
)

hlopipe_cc_test(
    name = "legalize_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":target_file",
        "//hlo/base:status",
        "//hlo/eval:evaluator",
        "//hlo/text:parser",
        "//passes:builtin",
        "//passes/core",
        "//passes/testing:pass_fixture",
        "//passes/testing:same_values",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)
