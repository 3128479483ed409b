load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

hlopipe_cc_library(
    name = "npz",
    srcs = [
        "npy.cc",
        "npy.h",
        "npz.cc",
        "zip.cc",
        "zip.h",
    ],
    hdrs = ["npz.h"],
    implementation_deps = [
        "//hlo/base:out_of_memory",
        "@miniz",
    ],
    visibility = ["//:hlo_layer"],
    deps = [
        "//hlo/base:status",
        "//hlo/io:byte_reader",
        "//hlo/ir",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@zlib",
    ],
)

hlopipe_cc_library(
    name = "values",
    srcs = ["values.cc"],
    hdrs = ["values.h"],
    visibility = ["//:hlo_layer"],
    deps = [
        ":npz",
        "//hlo/base:status",
        "//hlo/eval:arguments",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(["testdata/*.npz"]),
    visibility = ["//tests:__subpackages__"],
)

hlopipe_cc_test(
    name = "npz_test",
    srcs = [
        "npy.h",
        "npz_test.cc",
        "zip.h",
    ],
    data = [":testdata"],
    deps = [
        ":npz",
        "//hlo/io:input",
        "@com_google_absl//absl/strings",
    ],
)
