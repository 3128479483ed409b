load("//bazel:cc.bzl", "hlopipe_cc_library")

hlopipe_cc_library(
    name = "plan",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/cpu:__subpackages__"],
    deps = [
        "//compiler/cpu/runtime:interface",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "//passes:builtin",
        "//passes/cleanup",
        "//passes/control_flow",
        "//passes/core",
        "//passes/fusion",
        "//passes/rules:definition",
        "//passes/schedule",
        "//passes/schedule:liveness",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
