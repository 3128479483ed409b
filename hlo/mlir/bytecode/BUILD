load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "reader",
    srcs = [
        "builtin.cc",
        "builtin.h",
        "container.cc",
        "container.h",
        "cursor.cc",
        "cursor.h",
        "decoder.cc",
        "decoder.h",
        "dialects.cc",
        "dialects.h",
        "properties.cc",
        "properties.h",
        "quant.cc",
        "quant.h",
        "reader.cc",
        "records.cc",
        "records.h",
        "vhlo_ops.cc",
        "vhlo_ops.h",
        "vhlo_table.cc",
        "vhlo_table.h",
    ],
    hdrs = ["reader.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "reader_test",
    srcs = ["reader_test.cc"],
    data = [":testdata"],
    deps = [
        ":reader",
        "//hlo/io:input",
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
        "//hlo/mlir/text:printer",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "jax_exported",
    srcs = ["jax_exported.cc"],
    hdrs = ["jax_exported.h"],
    deps = [
        ":reader",
        "//hlo/base:status",
        "//hlo/io:byte_reader",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_test(
    name = "jax_exported_test",
    srcs = ["jax_exported_test.cc"],
    data = [":testdata"],
    deps = [
        ":jax_exported",
        ":reader",
        "//hlo/io:input",
        "//hlo/ir",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(
        ["testdata/*"],
        exclude = ["testdata/generate.py"],
    ),
)
