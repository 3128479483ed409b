load("//bazel:cc.bzl", "hlopipe_cc_library")

filegroup(
    name = "pickles",
    srcs = glob(["*/module.pickle"]),
    visibility = ["//tests/integration/python:__pkg__"],
)

sh_test(
    name = "released_test",
    size = "small",
    srcs = ["released_test.sh"],
    data = glob(["*/*"]) + [
        "names.sh",
        "//compiler/api/c:libhlopipe.so",
        "//tools:graph-edit",
        "//tools:hlo-opt",
        "//tools:hlo-run",
        "//tools:hlo-translate",
    ],
    visibility = ["//tests/integration/install:__pkg__"],
)

# What the docs of a release show, as code. It is compiled, and never run.
hlopipe_cc_library(
    name = "cpp_clients",
    testonly = True,
    srcs = glob(["*/*.cc"]) + ["touch.h"],
    deps = [
        "//:hlo_opt",
        "//:hlopipe",
        "//:testing",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "c_clients",
    testonly = True,
    srcs = glob(["*/*.c"]),
    deps = ["//compiler/api/c:header"],
)
