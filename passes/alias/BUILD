load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

# The Rewriter consults it, so it knows nothing of passes.
hlopipe_cc_library(
    name = "alias",
    srcs = [
        "alias_analysis.cc",
        "buffer_uses.cc",
        "leaf_table.cc",
        "leaves.cc",
    ],
    hdrs = [
        "alias_analysis.h",
        "buffer_uses.h",
        "disjoint_sets.h",
        "leaf_table.h",
        "leaves.h",
        "memory_hint.h",
    ],
    implementation_deps = [
        "//passes/schedule:liveness",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
    deps = [
        "//hlo/ir",
        "//hlo/ops",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
    ],
)

hlopipe_cc_library(
    name = "drop_donations",
    srcs = ["drop_donations.cc"],
    hdrs = ["drop_donations.h"],
    deps = [
        "//passes/core",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "alias_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":alias",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//passes:builtin",
        "//passes/core",
        "//passes/testing:checked_run",
        "//passes/testing:pass_fixture",
        "//passes/testing:random_module",
        "@com_google_absl//absl/strings",
    ],
)
