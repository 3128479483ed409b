load("//bazel:cc.bzl", "hlopipe_cc_binary", "hlopipe_cc_library", "hlopipe_cc_test")
load("//bazel:generated_page.bzl", "generated_page")

package(default_visibility = ["//visibility:private"])

exports_files(
    ["printer.h"],
    visibility = ["//:__pkg__"],
)

# Words, numbers and strings, in both directions.
hlopipe_cc_library(
    name = "lexical",
    srcs = [
        "append.cc",
        "scanner.cc",
    ],
    hdrs = [
        "append.h",
        "scanner.h",
    ],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:core_headers",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@fast_float",
    ],
)

# The structured values of the IR. Start at record_text.h.
hlopipe_cc_library(
    name = "records",
    srcs = [
        "aliasing_text.cc",
        "layout_text.cc",
        "mesh_text.cc",
        "mesh_text.h",
        "metadata_text.cc",
        "origin_text.cc",
        "record_text.cc",
        "replica_groups_text.cc",
        "sharding_text.cc",
    ],
    hdrs = [
        "metadata_text.h",
        "record_text.h",
    ],
    deps = [
        ":lexical",
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

# Each value of the grammar, with its reader beside its writer.
hlopipe_cc_library(
    name = "syntax",
    srcs = [
        "attribute_text.cc",
        "field_text.cc",
        "float_text.cc",
        "literal_text.cc",
        "module_header.cc",
        "shape_reader.cc",
        "unknown_text.cc",
        "window_text.cc",
    ],
    hdrs = [
        "attribute_text.h",
        "field_text.h",
        "float_text.h",
        "literal_text.h",
        "module_header.h",
        "shape_reader.h",
        "text_buffer.h",
        "text_cache.h",
        "unknown_text.h",
        "window_text.h",
    ],
    deps = [
        ":lexical",
        ":records",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@fast_float",
    ],
)

hlopipe_cc_library(
    name = "legacy",
    srcs = ["legacy.cc"],
    hdrs = ["legacy.h"],
    deps = ["//hlo/ir"],
)

hlopipe_cc_library(
    name = "parser",
    srcs = [
        "async_reader.cc",
        "attribute_reader.cc",
        "instruction_reader.cc",
        "module_reader.cc",
        "module_reader.h",
        "name_table.cc",
        "name_table.h",
        "parser.cc",
        "recent_texts.h",
        "source_map.cc",
    ],
    hdrs = [
        "parser.h",
        "source_map.h",
    ],
    visibility = ["//:hlo_layer"],
    deps = [
        ":legacy",
        ":lexical",
        ":records",
        ":syntax",
        "//hlo/base:cancellation",
        "//hlo/base:excerpt",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/ir",
        "//hlo/verify:shape_inference",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "printer",
    srcs = [
        "line_printer.cc",
        "line_printer.h",
        "printer.cc",
    ],
    hdrs = ["printer.h"],
    implementation_deps = [
        "@com_google_absl//absl/base:core_headers",
        "@com_google_absl//absl/hash",
    ],
    visibility = ["//:hlo_layer"],
    deps = [
        ":lexical",
        ":records",
        ":syntax",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "value_text",
    srcs = ["value_text.cc"],
    hdrs = ["value_text.h"],
    visibility = ["//:hlo_layer"],
    deps = [
        ":lexical",
        ":parser",
        ":printer",
        ":records",
        ":syntax",
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(["testdata/*.hlo"]),
    visibility = [
        "//hlo/proto:__pkg__",
        "//tests:__subpackages__",
    ],
)

hlopipe_cc_test(
    name = "text_test",
    srcs = [
        "dump_syntax_test.cc",
        "large_text_test.cc",
        "literal_text_test.cc",
        "parser_test.cc",
        "printer_test.cc",
        "record_text_test.cc",
        "text_testing.h",
    ],
    data = [":testdata"],
    deps = [
        ":parser",
        ":printer",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_binary(
    name = "opcodes_page_generator",
    srcs = ["opcodes_page.cc"],
    deps = [
        "//hlo/ir",
        "@com_google_absl//absl/strings",
    ],
)

generated_page(
    name = "opcodes_page",
    generator = ":opcodes_page_generator",
    page = "//docs:opcodes.md",
)
