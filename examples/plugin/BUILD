load("//:defs.bzl", "hlopipe_pjrt_plugin")
load("//bazel:cc.bzl", "hlopipe_cc_library")

package(default_visibility = ["//:tools_layer"])

exports_files(glob(["**"]))

filegroup(
    name = "sources",
    srcs = glob(["**"]),
)

hlopipe_cc_library(
    name = "evaluator_backend",
    srcs = ["evaluator_backend.cc"],
    hdrs = ["evaluator_backend.h"],
    deps = ["//:pjrt"],
)

hlopipe_pjrt_plugin(
    name = "libevaluator.so",
    srcs = ["plugin.cc"],
    deps = [":evaluator_backend"],
)

cc_binary(
    name = "run_plugin",
    srcs = ["run_plugin.c"],
    linkopts = ["-ldl"],
    deps = ["//:pjrt_c"],
)
