# Only public targets are used here. In your own workspace, write `@hlopipe//:hlopipe` for `//:hlopipe`.

exports_files(glob(["*.cc"]) + ["model.pbtxt"])

cc_library(
    name = "board",
    srcs = ["backend.cc"],
    hdrs = ["backend.h"],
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
        ":board",
        "//:hlopipe",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_binary(
    name = "backend-opt",
    srcs = ["opt_main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":board",
        "//:hlo_opt",
    ],
)

cc_test(
    name = "backend_test",
    srcs = ["backend_test.cc"],
    deps = [
        ":board",
        "//:testing",
        "@com_google_googletest//:gtest_main",
    ],
)

filegroup(
    name = "sources",
    srcs = glob(["*"]),
    visibility = ["//tests:__subpackages__"],
)
