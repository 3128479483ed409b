load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

# Apart, since the simplifier and fusion ask it too.
hlopipe_cc_library(
    name = "moves",
    srcs = ["moves.cc"],
    hdrs = ["moves.h"],
    deps = [
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:inlined_vector",
    ],
)

hlopipe_cc_library(
    name = "layout",
    srcs = [
        "layout_assignment.cc",
        "layout_constraints.cc",
        "layout_constraints.h",
        "order_solver.cc",
        "order_solver.h",
    ],
    hdrs = ["layout_assignment.h"],
    implementation_deps = [
        ":moves",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops:dimension_map",
        "//passes/alias",
        "//passes/schedule:liveness",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/strings",
    ],
    deps = [
        "//passes/core",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "layout_test",
    srcs = ["layout_test.cc"],
    deps = [
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//passes:builtin",
        "//passes/core",
        "//passes/testing:checked_run",
        "//passes/testing:pass_fixture",
        "//passes/testing:random_module",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/strings",
    ],
)
