load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "types",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "types.h",
            "types_testing.*",
        ],
    ),
    hdrs = ["types.h"],
    implementation_deps = [
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/builder:emitter",
        "//hlo/decompose",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/verify:shape_inference",
        "//passes/control_flow",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
    deps = ["@com_google_absl//absl/status"],
)

hlopipe_cc_test(
    name = "types_test",
    srcs = glob([
        "*_test.cc",
        "types_testing.*",
    ]),
    deps = [
        ":types",
        "//hlo/eval:arguments",
        "//hlo/eval:closeness",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//passes:builtin",
        "//passes/core",
        "//passes/testing:checked_run",
        "//passes/testing:pass_fixture",
        "//passes/testing:random_markers",
        "//passes/testing:random_module",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
