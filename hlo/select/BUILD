load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "select",
    srcs = [
        "extract.cc",
        "filter.cc",
        "selector.cc",
    ],
    hdrs = [
        "extract.h",
        "filter.h",
        "selector.h",
    ],
    deps = [
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "select_test",
    srcs = ["select_test.cc"],
    deps = [
        ":select",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "@com_google_absl//absl/status",
    ],
)
