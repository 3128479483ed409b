load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "same_values",
    testonly = True,
    srcs = [
        "same_values.cc",
        "stand_ins.cc",
    ],
    hdrs = [
        "same_values.h",
        "stand_ins.h",
    ],
    deps = [
        "//hlo/base:status",
        "//hlo/eval:arguments",
        "//hlo/eval:closeness",
        "//hlo/eval:devices",
        "//hlo/eval:evaluator",
        "//hlo/eval:pieces",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:device_groups",
        "//hlo/shardy:names",
        "//hlo/text:printer",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "checked_run",
    testonly = True,
    srcs = ["checked_run.cc"],
    hdrs = ["checked_run.h"],
    deps = [
        ":same_values",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//passes:builtin",
        "//passes/check",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_library(
    name = "pass_fixture",
    testonly = True,
    srcs = ["pass_fixture.cc"],
    hdrs = ["pass_fixture.h"],
    deps = [
        ":checked_run",
        "//hlo/base:status_testing",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "//passes:builtin",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest",
    ],
)

hlopipe_cc_test(
    name = "pass_fixture_test",
    srcs = ["pass_fixture_test.cc"],
    deps = [
        ":pass_fixture",
        "//passes/core",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "random_module",
    testonly = True,
    srcs = [
        "random_module.cc",
        "random_values.cc",
    ],
    hdrs = [
        "random_module.h",
        "random_values.h",
    ],
    deps = [
        "//hlo/builder:emitter",
        "//hlo/ir",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "random_dynamic_module",
    testonly = True,
    srcs = ["random_dynamic_module.cc"],
    hdrs = ["random_dynamic_module.h"],
    deps = [
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "random_markers",
    testonly = True,
    srcs = ["random_markers.cc"],
    hdrs = ["random_markers.h"],
    deps = [
        "//hlo/builder:emitter",
        "//hlo/ir",
        "//hlo/text:parser",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "shrink",
    testonly = True,
    srcs = ["shrink.cc"],
    hdrs = ["shrink.h"],
    deps = [
        "//hlo/ir",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/functional:function_ref",
    ],
)
