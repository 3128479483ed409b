load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "names",
    hdrs = ["names.h"],
)

hlopipe_cc_library(
    name = "shardy",
    srcs = [
        "attributes.cc",
        "axis_sharding.cc",
        "classic.cc",
        "stated_shardings.cc",
    ],
    hdrs = [
        "attributes.h",
        "axis_sharding.h",
        "classic.h",
        "stated_shardings.h",
    ],
    deps = [
        ":names",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "sharding_rule",
    srcs = ["sharding_rule.cc"],
    hdrs = ["sharding_rule.h"],
    deps = [
        ":names",
        ":shardy",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
        "//hlo/ops:dimension_map",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "shardy_test",
    srcs = ["shardy_test.cc"],
    deps = [
        ":shardy",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
        "//hlo/text:parser",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
