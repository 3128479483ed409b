load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:compiler_layer"])

hlopipe_cc_library(
    name = "bundle_format",
    srcs = [
        "table.cc",
        "tensor_box.cc",
    ],
    hdrs = [
        "table.h",
        "tensor_box.h",
    ],
    implementation_deps = ["@snappy"],
    visibility = ["//visibility:private"],
    deps = [
        "//compiler/graph/proto:checkpoint",
        "//hlo/base:status",
        "//hlo/io:byte_reader",
        "//hlo/ir",
        "@com_google_absl//absl/crc:crc32c",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "checkpoint",
    srcs = ["checkpoint.cc"],
    hdrs = ["checkpoint.h"],
    deps = [
        ":bundle_format",
        "//compiler/graph:tensor",
        "//compiler/graph:versions",
        "//compiler/graph/proto:checkpoint",
        "//compiler/tf2xla:tensor_literal",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/io:byte_reader",
        "//hlo/io:input",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)

hlopipe_cc_library(
    name = "saved_model",
    srcs = [
        "init_plan.cc",
        "init_plan.h",
        "object_graph.cc",
        "object_graph.h",
        "restore_plan.cc",
        "restore_plan.h",
        "saved_functions.cc",
        "saved_tables.cc",
        "saved_variables.cc",
        "signature.cc",
    ],
    hdrs = [
        "saved_functions.h",
        "saved_tables.h",
        "saved_variables.h",
        "signature.h",
    ],
    deps = [
        ":bundle_format",
        ":checkpoint",
        "//compiler/graph:attr_slice",
        "//compiler/graph:function_library",
        "//compiler/graph:op_registry",
        "//compiler/graph:sorted_keys",
        "//compiler/graph:tensor",
        "//compiler/graph:tensor_id",
        "//compiler/graph/proto:collection",
        "//compiler/graph/proto:config",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:meta_graph",
        "//compiler/graph/proto:object_graph",
        "//compiler/tf2xla:kernel",
        "//compiler/tf2xla:lower_graph",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "checkpoint_testing",
    srcs = ["checkpoint_testing.cc"],
    hdrs = ["checkpoint_testing.h"],
    deps = [
        ":bundle_format",
        ":checkpoint",
        "//hlo/io:input",
        "//hlo/io:wire",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_test(
    name = "saved_model_test",
    srcs = [
        "checkpoint_test.cc",
        "saved_model_test.cc",
    ],
    data = [":testdata"],
    deps = [
        ":bundle_format",
        ":checkpoint",
        ":checkpoint_testing",
        ":saved_model",
        "//compiler/api:load",
        "//compiler/graph:graph_file",
        "//compiler/graph:proto_io",
        "//compiler/graph/proto:checkpoint",
        "//hlo/base:status",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

filegroup(
    name = "testdata",
    srcs = glob(["testdata/*/**/*"]),
)

filegroup(
    name = "sessions_model",
    srcs = glob(["testdata/sessions/**"]),
)

filegroup(
    name = "model_protos",
    srcs = glob(["testdata/*/saved_model.pb"]),
)
