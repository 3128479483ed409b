load("//bazel:cc.bzl", "hlopipe_cc_binary")

hlopipe_cc_binary(
    name = "build_graph",
    srcs = ["build_graph.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//:graph",
        "//:hlopipe",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
    ],
)

exports_files([
    "build_graph.cc",
    "dense.pbtxt",
])

cc_binary(
    name = "lower",
    srcs = [
        "lower.c",
        "//compiler/api/c:libhlopipe.so",
    ],
    copts = ["-std=c99"],
    deps = ["//compiler/api/c:header"],
)

exports_files(["lower.c"])

sh_test(
    name = "lower_test",
    size = "small",
    srcs = ["lower_test.sh"],
    args = [
        "$(rootpath lower)",
        "$(rootpath dense.pbtxt)",
    ],
    data = [
        "dense.pbtxt",
        ":lower",
    ],
)
