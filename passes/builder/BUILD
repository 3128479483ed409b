load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "builder",
    srcs = ["rewrite_builder.cc"],
    hdrs = ["rewrite_builder.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/ir",
        "//passes/core",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "backend_calls",
    srcs = ["backend_calls.cc"],
    hdrs = ["backend_calls.h"],
    implementation_deps = [
        "//hlo/base:status",
        "//hlo/cost",
        "//hlo/eval:evaluator",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
    deps = [
        "//hlo/builder",
        "//hlo/ir",
        "//hlo/ops:custom_calls",
        "//passes/core",
    ],
)

hlopipe_cc_test(
    name = "builder_test",
    srcs = [
        "backend_calls_test.cc",
        "rewrite_builder_test.cc",
    ],
    deps = [
        ":backend_calls",
        ":builder",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//passes/core",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/strings",
    ],
)
