load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

# The manual quotes it.
exports_files(["conversion_test.cc"])

hlopipe_cc_library(
    name = "core",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    implementation_deps = [
        "//hlo/io:json",
        "//hlo/shardy:names",
        "//passes/alias",
    ],
    deps = [
        "//hlo/base:cancellation",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/base:warnings",
        "//hlo/builder:emitter",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:custom_calls",
        "//hlo/verify:shape_inference",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:core_headers",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "core_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":core",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "//passes:builtin",
        "//passes/check",
        "//passes/testing:checked_run",
        "//passes/testing:pass_fixture",
        "//passes/testing:random_markers",
        "//passes/testing:random_module",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/strings",
    ],
)
