load("//bazel:cc.bzl", "hlopipe_cc_binary", "hlopipe_cc_library", "hlopipe_cc_test")

hlopipe_cc_library(
    name = "random_trial",
    testonly = True,
    srcs = [
        "marker_rules.cc",
        "marker_rules.h",
        "poisoned_padding.cc",
        "poisoned_padding.h",
        "random_mesh.cc",
        "random_mesh.h",
        "random_trial.cc",
        "sharded_module.cc",
        "sharded_module.h",
    ],
    hdrs = ["random_trial.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/shardy:names",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "//hlo/verify:xla_constraints",
        "//passes:builtin",
        "//passes/core",
        "//passes/dynamic:padded_values",
        "//passes/testing:checked_run",
        "//passes/testing:random_dynamic_module",
        "//passes/testing:random_markers",
        "//passes/testing:random_module",
        "//passes/testing:same_values",
        "//passes/testing:shrink",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_test(
    name = "random_test",
    srcs = ["random_test.cc"],
    data = glob(["regressions/*.hlo"]),
    deps = [
        ":random_trial",
        "//hlo/io:input",
        "//hlo/text:printer",
    ],
)

hlopipe_cc_binary(
    name = "random_modules",
    testonly = True,
    srcs = ["random_modules.cc"],
    deps = [
        ":random_trial",
        "//compiler/flags",
        "//hlo/base:status",
        "//hlo/io:output",
        "//tools:process",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)
