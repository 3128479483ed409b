load("//bazel:cc.bzl", "hlopipe_cc_library")

hlopipe_cc_library(
    name = "run",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/cpu:__pkg__"],
    deps = [
        "//compiler/cpu/codegen",
        "//compiler/cpu/plan",
        "//compiler/pjrt:host_call",
        "//hlo/base:out_of_memory",
        "//hlo/base:status",
        "//hlo/io:wire",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:device_groups",
        "//hlo/proto",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)
