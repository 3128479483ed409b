# Only public targets are used here. In your own workspace, write `@hlopipe//:hlopipe` for `//:hlopipe`.

load("//:defs.bzl", "hlopipe_pjrt_plugin")

exports_files(glob(["**"]))

cc_library(
    name = "chip_library",
    srcs = [
        "compiler.cc",
        "simulator.cc",
        "target.cc",
    ],
    hdrs = ["chip.h"],
    deps = [
        "//:hlopipe",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_binary(
    name = "backend",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":chip_library",
        "//:hlopipe",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

cc_binary(
    name = "backend-opt",
    srcs = ["opt_main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":chip_library",
        "//:hlo_opt",
    ],
)

cc_binary(
    name = "backend-run",
    srcs = ["run_main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":chip_library",
        "//:hlo_run",
    ],
)

hlopipe_pjrt_plugin(
    name = "libchip.so",
    srcs = ["plugin.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":chip_library",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_test(
    name = "chip_test",
    srcs = ["chip_test.cc"],
    deps = [
        ":chip_library",
        "//:testing",
        "@com_google_googletest//:gtest_main",
    ],
)

filegroup(
    name = "sources",
    srcs = glob(["**"]),
    visibility = ["//tests:__subpackages__"],
)
