load("//:defs.bzl", "hlopipe_pjrt_plugin")
load("//bazel:cc.bzl", "hlopipe_cc_library")

hlopipe_cc_library(
    name = "plugin",
    srcs = ["plugin.cc"],
    deps = [
        "//compiler/cpu",
        "//compiler/cpu/plan",
        "//compiler/pjrt",
        "//hlo/base:release",
        "//hlo/base:status",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
    alwayslink = True,
)

# LLVM, MLIR, protobuf and libstdc++ are inside and hidden, since the process may hold other versions. It takes only a
# fifth of the shared LLVM and MLIR.
hlopipe_pjrt_plugin(
    name = "libhlopipe_pjrt_cpu.so",
    linkopts = [
        "-Wl,-soname,libhlopipe_pjrt_cpu.so",
        "-Wl,--strip-all",
        "-l:libstdc++.a",
        "-l:libz.a",
    ],
    visibility = ["//visibility:public"],
    deps = [
        # do not sort: these come before the shared libraries, and so take their place.
        "@llvm-project//mlir:Static",
        ":plugin",
    ],
)
