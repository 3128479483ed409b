load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "stablehlo",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "*_testing.*",
            "platforms.h",
            "stablehlo.h",
        ],
    ),
    hdrs = [
        "platforms.h",
        "stablehlo.h",
    ],
    deps = [
        "//hlo/base:cancellation",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/builder:constant_evaluator",
        "//hlo/builder:emitter",
        "//hlo/decompose",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "//hlo/mlir/bytecode:reader",
        "//hlo/mlir/text:parser",
        "//hlo/mlir/text:printer",
        "//hlo/ops",
        "//hlo/proto",
        "//hlo/shardy",
        "//hlo/shardy:names",
        "//hlo/text:parser",
        "//hlo/text:value_text",
        "//hlo/verify:late_binding",
        "//hlo/verify:verifier",
        "//hlo/verify:xla_constraints",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "round_trip_testing",
    testonly = True,
    srcs = ["round_trip_testing.cc"],
    hdrs = ["round_trip_testing.h"],
    deps = [
        ":stablehlo",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/text:printer",
        "//hlo/text:value_text",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(["testdata/*"]),
)

hlopipe_cc_test(
    name = "stablehlo_test",
    srcs = glob(["*_test.cc"]),
    data = [":testdata"],
    deps = [
        ":round_trip_testing",
        ":stablehlo",
        "//hlo/base:cancellation",
        "//hlo/base:status",
        "//hlo/eval:evaluator",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
