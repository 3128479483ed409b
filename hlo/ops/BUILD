load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

exports_files(
    ["manual_test.cc"],
    visibility = ["//compiler/api:__pkg__"],
)

# The views, and the questions about constants and algebra.
hlopipe_cc_library(
    name = "ops",
    srcs = [
        "algebra.cc",
        "collective.cc",
        "dot.cc",
        "gather_scatter.cc",
        "window.cc",
    ],
    hdrs = glob(
        ["*.h"],
        exclude = [
            "custom_calls.h",
            "device_groups.h",
            "dimension_map.h",
            "dynamic_sizes.h",
            "element_taken.h",
            "reshape_groups.h",
        ],
    ),
    deps = [
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "dimension_map",
    srcs = [
        "dimension_map.cc",
        "opcode_maps.cc",
    ],
    hdrs = ["dimension_map.h"],
    implementation_deps = [":element_taken"],
    deps = [
        ":ops",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "element_taken",
    hdrs = ["element_taken.h"],
    deps = ["//hlo/ir"],
)

hlopipe_cc_library(
    name = "dynamic_sizes",
    srcs = ["dynamic_sizes.cc"],
    hdrs = ["dynamic_sizes.h"],
    deps = [
        ":dimension_map",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:inlined_vector",
    ],
)

hlopipe_cc_library(
    name = "reshape_groups",
    srcs = ["reshape_groups.cc"],
    hdrs = ["reshape_groups.h"],
    deps = [
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
    ],
)

hlopipe_cc_library(
    name = "device_groups",
    srcs = ["device_groups.cc"],
    hdrs = ["device_groups.h"],
    deps = [
        ":ops",
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "custom_calls",
    srcs = ["custom_calls.cc"],
    hdrs = ["custom_calls.h"],
    deps = [
        ":dimension_map",
        "//hlo/ir",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "ops_test",
    srcs = glob(["*_test.cc"]),
    data = [
        "testdata/maps.hlo",
        "//hlo/eval:cases",
    ],
    deps = [
        ":dimension_map",
        ":ops",
        "//hlo/base:status",
        "//hlo/eval:evaluator",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/verify:shape_inference",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)
