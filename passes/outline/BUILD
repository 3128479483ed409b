load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "outline",
    srcs = ["outliner.cc"],
    hdrs = ["outliner.h"],
    implementation_deps = [
        "//hlo/base:status",
        "//passes/schedule",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
    deps = ["//passes/core"],
)

hlopipe_cc_test(
    name = "outliner_test",
    srcs = ["outliner_test.cc"],
    deps = [
        "//hlo/text:printer",
        "//passes/testing:pass_fixture",
        "//passes/testing:random_module",
    ],
)
