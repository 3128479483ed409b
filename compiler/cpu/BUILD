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
    visibility = ["//tools:__pkg__"],
    deps = [
        "//compiler/cpu/codegen",
        "//compiler/cpu/plan",
        "//hlo/base:status",
        "//hlo/ir",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)
