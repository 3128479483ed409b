load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

hlopipe_cc_library(
    name = "cpu",
    srcs = [
        "ahead_of_time.cc",
        "executable.cc",
    ],
    hdrs = [
        "ahead_of_time.h",
        "executable.h",
        "options.h",
    ],
    visibility = [
        "//compiler/cpu/plugin:__pkg__",
        "//tools:__pkg__",
    ],
    deps = [
        "//compiler/cpu/codegen",
        "//compiler/cpu/plan",
        "//compiler/cpu/run",
        "//compiler/cpu/runtime:interface",
        "//compiler/pjrt:host_call",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops:device_groups",
        "//passes/core",
        "//passes/dynamic:padded_values",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "cpu_test",
    srcs = [
        "cpu_testing.h",
        "devices_test.cc",
        "executable_test.cc",
        "fast_paths_test.cc",
        "lapack_test.cc",
        "non_finite_test.cc",
        "scalars_test.cc",
        "values_test.cc",
    ],
    data = glob(["testdata/*.hlo"]) + ["//hlo/eval:cases"],
    env = {
        # Enough that runs at once have more than one each.
        "OMP_NUM_THREADS": "6",
        # Threads that spin would slow the tests that run beside this one.
        "OMP_WAIT_POLICY": "passive",
    },
    deps = [
        ":cpu",
        "//compiler/cpu/runtime",
        "//compiler/cpu/runtime:interface",
        "//compiler/pjrt:host_call",
        "//hlo/base:status",
        "//hlo/eval:arguments",
        "//hlo/eval:closeness",
        "//hlo/eval:devices",
        "//hlo/eval:evaluator",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "//passes:builtin",
        "//passes/testing:random_dynamic_module",
        "//passes/testing:random_module",
        "//passes/testing:same_values",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
