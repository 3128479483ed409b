load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "blame",
    srcs = ["blame.cc"],
    hdrs = ["blame.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "split",
    srcs = [
        "device_count.cc",
        "split.cc",
    ],
    hdrs = [
        "device_count.h",
        "split.h",
    ],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/shardy",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/container:node_hash_set",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "split_test",
    srcs = ["split_test.cc"],
    deps = [
        ":split",
        "//hlo/ir",
        "//hlo/text:parser",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/strings",
    ],
)
