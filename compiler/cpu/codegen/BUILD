load("//bazel:cc.bzl", "hlopipe_cc_library")

HEADERS = [
    "codegen.h",
    "loader.h",
    "run_context.h",
]

hlopipe_cc_library(
    name = "codegen",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = HEADERS,
    ),
    hdrs = HEADERS,
    tags = ["mlir"],
    visibility = ["//compiler/cpu:__subpackages__"],
    deps = [
        "//compiler/cpu/plan",
        "//compiler/cpu/runtime",
        "//compiler/cpu/runtime:interface",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "//passes/schedule",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@llvm-project//llvm:Core",
        "@llvm-project//mlir:IR",
    ],
)
