# Only public targets are used here. In your own workspace, write `@hlopipe//:hlopipe` for `//:hlopipe`.

exports_files(glob(["*"]))

cc_binary(
    name = "stages-opt",
    srcs = ["stages_opt.cc"],
    visibility = ["//visibility:public"],
    deps = [
        "//:hlo_opt",
        "//:hlopipe",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

filegroup(
    name = "sources",
    srcs = glob(["*"]),
    visibility = ["//tests:__subpackages__"],
)
