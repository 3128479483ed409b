load("//bazel:cc.bzl", "hlopipe_cc_test")

hlopipe_cc_test(
    name = "threads_test",
    srcs = ["threads_test.cc"],
    data = [
        "//compiler/saved_model:testdata",
        "//examples:dense.pbtxt",
        "//tests/fuzz:graph_seeds",
    ],
    deps = [
        "//:hlopipe",
        "@com_google_absl//absl/base:config",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
