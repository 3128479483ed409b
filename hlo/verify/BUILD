load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "late_binding",
    srcs = ["late_binding.cc"],
    hdrs = ["late_binding.h"],
    deps = [
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
    ],
)

hlopipe_cc_library(
    name = "rules",
    srcs = ["operation.cc"] + glob(["*_rules.cc"]),
    hdrs = [
        "operation.h",
        "rules.h",
    ],
    implementation_deps = [
        "//hlo/ops:dynamic_sizes",
        "//hlo/ops:reshape_groups",
    ],
    visibility = ["//visibility:private"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "shape_inference",
    srcs = ["shape_inference.cc"],
    hdrs = ["shape_inference.h"],
    deps = [
        ":rules",
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    deps = [
        ":rules",
        ":shape_inference",
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "xla_constraints",
    srcs = [
        "alias_checks.cc",
        "alias_checks.h",
        "device_checks.cc",
        "device_checks.h",
        "xla_constraints.cc",
    ],
    hdrs = ["xla_constraints.h"],
    deps = [
        ":rules",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "verify_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":shape_inference",
        ":verifier",
        ":xla_constraints",
        "//hlo/ir",
        "//hlo/text:parser",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
