load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//visibility:private"])

# It links LLVM. No other part of the compiler may depend on it.
hlopipe_cc_library(
    name = "stablehlo",
    srcs = [
        "attributes.cc",
        "attributes.h",
        "call_forms.cc",
        "communication_forms.cc",
        "control_forms.cc",
        "data_forms.cc",
        "device_groups.cc",
        "device_groups.h",
        "elementwise_forms.cc",
        "exporter.cc",
        "exporter.h",
        "forms.cc",
        "forms.h",
        "locations.cc",
        "locations.h",
        "math_forms.cc",
        "precision.cc",
        "precision.h",
        "signature.cc",
        "signature.h",
        "stablehlo.cc",
        "type_rules.cc",
        "type_rules.h",
        "types.cc",
        "types.h",
    ],
    hdrs = ["stablehlo.h"],
    tags = ["mlir"],
    visibility = ["//tools:__pkg__"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/verify:late_binding",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_absl//absl/types:span",
        "@llvm-project//mlir:IR",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(["testdata/*.hlo"]),
    visibility = ["//tests:__subpackages__"],
)

hlopipe_cc_test(
    name = "stablehlo_test",
    srcs = ["stablehlo_test.cc"],
    data = [":testdata"],
    deps = [
        ":stablehlo",
        "//hlo/base:status",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
