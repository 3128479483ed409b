load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

# Apart, since the Rewriter needs it through the alias analysis.
hlopipe_cc_library(
    name = "liveness",
    srcs = ["liveness.cc"],
    hdrs = ["liveness.h"],
    deps = [
        "//hlo/ir",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "schedule",
    srcs = [
        "buffer_assignment.cc",
        "dependencies.cc",
        "heap.cc",
        "scheduler.cc",
    ],
    hdrs = [
        "buffer_assignment.h",
        "dependencies.h",
        "heap.h",
        "scheduler.h",
    ],
    deps = [
        ":liveness",
        "//hlo/base:status",
        "//hlo/ir",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "schedule_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":schedule",
        "//hlo/text:parser",
        "//passes/testing:pass_fixture",
        "//passes/testing:random_module",
    ],
)
