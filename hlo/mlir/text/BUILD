load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

hlopipe_cc_library(
    name = "syntax",
    srcs = [
        "builtin.cc",
        "format.cc",
        "scanner.cc",
        "syntax_table.cc",
    ],
    hdrs = [
        "builtin.h",
        "format.h",
        "scanner.h",
        "syntax_table.h",
    ],
    deps = [
        "//hlo/ir",
        "//hlo/mlir:tree",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@fast_float",
    ],
)

hlopipe_cc_library(
    name = "attribute_writer",
    srcs = [
        "attribute_writer.cc",
        "dialect_writer.cc",
        "elements_writer.cc",
        "elements_writer.h",
    ],
    hdrs = ["attribute_writer.h"],
    deps = [
        ":syntax",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_absl//absl/types:span",
        "@fast_float",
    ],
)

hlopipe_cc_library(
    name = "parser",
    srcs = [
        "alias_reader.cc",
        "attribute_reader.cc",
        "attribute_reader.h",
        "dialect_reader.cc",
        "elements_reader.cc",
        "elements_reader.h",
        "irregular_reader.cc",
        "name_table.h",
        "op_reader.cc",
        "op_reader.h",
        "parser.cc",
        "type_reader.cc",
    ],
    hdrs = ["parser.h"],
    visibility = ["//:hlo_layer"],
    deps = [
        ":attribute_writer",
        ":syntax",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "//hlo/text:parser",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "printer",
    srcs = [
        "irregular_writer.cc",
        "op_writer.cc",
        "op_writer.h",
        "printer.cc",
    ],
    hdrs = ["printer.h"],
    visibility = ["//:hlo_layer"],
    deps = [
        ":attribute_writer",
        ":syntax",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(["testdata/*.mlir"]),
    visibility = ["//tests:__subpackages__"],
)

hlopipe_cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    data = [":testdata"],
    deps = [
        ":parser",
        ":printer",
        ":syntax",
        "//hlo/base:status",
        "//hlo/io:input",
        "//hlo/mlir:tree",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
