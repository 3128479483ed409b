load("//bazel:cc.bzl", "hlopipe_cc_binary", "hlopipe_cc_library", "hlopipe_cc_test")
load("//bazel:generated_page.bzl", "generated_page")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "builtin",
    srcs = ["builtin.cc"],
    hdrs = ["builtin.h"],
    deps = [
        "//passes/algebraic",
        "//passes/alias:drop_donations",
        "//passes/cleanup",
        "//passes/collectives",
        "//passes/control_flow",
        "//passes/core",
        "//passes/dynamic",
        "//passes/expand",
        "//passes/expand/math",
        "//passes/fusion",
        "//passes/layout",
        "//passes/legalize",
        "//passes/legalize/types",
        "//passes/memory",
        "//passes/outline",
        "//passes/precision",
        "//passes/schedule",
        "//passes/spmd/partition",
        "//passes/spmd/propagation",
    ],
)

hlopipe_cc_binary(
    name = "passes_page",
    srcs = ["passes_page.cc"],
    deps = [
        ":builtin",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/strings",
    ],
)

generated_page(
    name = "page",
    generator = ":passes_page",
    page = "//docs:passes.md",
)

# What holds of all the passes together.
hlopipe_cc_test(
    name = "builtin_test",
    srcs = [
        "markers_test.cc",
        "scopes_test.cc",
    ],
    deps = [
        "//hlo/text:printer",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/strings",
    ],
)
