load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "emitter",
    srcs = ["emitter.cc"],
    hdrs = ["emitter.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/verify:shape_inference",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "builder",
    srcs = [
        "control_ops.cc",
        "data_ops.cc",
        "elementwise_ops.cc",
        "helpers.cc",
        "math_ops.cc",
        "window_ops.cc",
        "xla_builder.cc",
    ],
    hdrs = [
        "helpers.h",
        "ops.h",
        "ops_internal.h",
        "xla_builder.h",
    ],
    deps = [
        ":emitter",
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "constant_evaluator",
    srcs = ["constant_evaluator.cc"],
    hdrs = ["constant_evaluator.h"],
    deps = [
        ":builder",
        "//hlo/base:status",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_test(
    name = "builder_test",
    srcs = [
        "constant_evaluator_test.cc",
        "ops_test.cc",
        "xla_builder_test.cc",
    ],
    deps = [
        ":builder",
        ":constant_evaluator",
        "//hlo/eval:evaluator",
        "//hlo/text:parser",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/status:statusor",
    ],
)
