load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:compiler_layer"])

hlopipe_cc_library(
    name = "tensor",
    srcs = [
        "data_type.cc",
        "tensor.cc",
        "tensor_shape.cc",
    ],
    hdrs = [
        "data_type.h",
        "tensor.h",
        "tensor_shape.h",
    ],
    deps = [
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "tensor_id",
    srcs = ["tensor_id.cc"],
    hdrs = ["tensor_id.h"],
    deps = [
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "versions",
    srcs = ["versions.cc"],
    hdrs = ["versions.h"],
    deps = [
        "//compiler/graph/proto:graph",
        "//hlo/base:status",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_library(
    name = "attr_slice",
    srcs = [
        "attr_slice.cc",
        "attr_value.cc",
    ],
    hdrs = [
        "attr_slice.h",
        "attr_value.h",
    ],
    deps = [
        ":tensor",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "node_def_util",
    srcs = [
        "node_def_util.cc",
        "op_def_util.cc",
    ],
    hdrs = [
        "node_def_util.h",
        "op_def_util.h",
    ],
    deps = [
        ":attr_slice",
        ":tensor",
        ":tensor_id",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "op_registry",
    srcs = [
        "builtin_ops.inc",
        "op_registry.cc",
        "op_spec.cc",
    ],
    hdrs = [
        "op_registry.h",
        "op_spec.h",
    ],
    deps = [
        ":attr_slice",
        ":node_def_util",
        ":tensor",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "function_library",
    srcs = ["function_library.cc"],
    hdrs = ["function_library.h"],
    deps = [
        ":attr_slice",
        ":op_registry",
        ":proto_io",
        "//compiler/graph/proto:graph",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_library(
    name = "sorted_keys",
    hdrs = ["sorted_keys.h"],
    deps = ["@com_google_absl//absl/algorithm:container"],
)

hlopipe_cc_library(
    name = "proto_io",
    srcs = ["proto_io.cc"],
    hdrs = ["proto_io.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/io:input",
        "//hlo/io:message",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "graph_file",
    srcs = ["graph_file.cc"],
    hdrs = ["graph_file.h"],
    deps = [
        ":proto_io",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:meta_graph",
        "//hlo/base:status",
        "//hlo/io:detect_format",
        "//hlo/io:format",
        "//hlo/io:input",
        "//hlo/io:output",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "frontend_attributes",
    srcs = ["frontend_attributes.cc"],
    hdrs = ["frontend_attributes.h"],
    deps = [
        ":attr_slice",
        ":proto_io",
        "//compiler/graph/proto:graph",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/proto:annotations_proto",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "graph",
    srcs = [
        "attr_scope.cc",
        "frames.cc",
        "graph.cc",
    ],
    hdrs = [
        "attr_scope.h",
        "frames.h",
        "graph.h",
    ],
    deps = [
        ":attr_slice",
        ":frontend_attributes",
        ":function_library",
        ":node_def_util",
        ":op_registry",
        ":tensor_id",
        ":versions",
        "//compiler/graph/proto:collection",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:meta_graph",
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "node_builder",
    srcs = ["node_builder.cc"],
    hdrs = ["node_builder.h"],
    deps = [
        ":attr_slice",
        ":graph",
        ":node_def_util",
        ":op_registry",
        ":proto_io",
        ":tensor",
        ":tensor_id",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "transform",
    srcs = [
        "transform.cc",
        "transform_collections.cc",
        "transform_context.cc",
        "transform_handlers.cc",
    ],
    hdrs = [
        "transform.h",
        "transform_context.h",
        "transform_handlers.h",
    ],
    deps = [
        ":attr_slice",
        ":function_library",
        ":graph",
        ":node_builder",
        ":proto_io",
        ":tensor",
        ":tensor_id",
        ":versions",
        "//compiler/graph/proto:collection",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "validate",
    srcs = ["validate.cc"],
    hdrs = ["validate.h"],
    deps = [
        ":attr_slice",
        ":frontend_attributes",
        ":function_library",
        ":node_def_util",
        ":op_registry",
        ":sorted_keys",
        ":tensor",
        ":tensor_id",
        ":versions",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:meta_graph",
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "summarize",
    srcs = ["summarize.cc"],
    hdrs = ["summarize.h"],
    deps = [
        ":attr_slice",
        ":frontend_attributes",
        ":function_library",
        ":node_def_util",
        ":tensor",
        ":tensor_id",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:meta_graph",
        "//hlo/io:json",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "tag",
    srcs = ["tag.cc"],
    hdrs = ["tag.h"],
    deps = [
        ":frontend_attributes",
        "//compiler/graph/proto:graph",
        "//hlo/base:status",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_googlesource_code_re2//:re2",
    ],
)

hlopipe_cc_library(
    name = "test_util",
    testonly = True,
    srcs = ["test_util.cc"],
    hdrs = ["test_util.h"],
    deps = [
        ":attr_slice",
        ":frontend_attributes",
        ":graph",
        ":tensor",
        "//compiler/graph/proto:graph",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_test(
    name = "graph_test",
    srcs = [
        "attr_slice_test.cc",
        "graph_file_test.cc",
        "graph_test.cc",
        "node_builder_test.cc",
        "node_def_util_test.cc",
        "op_registry_test.cc",
        "summarize_test.cc",
        "tag_test.cc",
        "tensor_test.cc",
        "transform_test.cc",
        "validate_test.cc",
    ],
    deps = [
        ":attr_slice",
        ":frontend_attributes",
        ":function_library",
        ":graph",
        ":graph_file",
        ":node_builder",
        ":node_def_util",
        ":op_registry",
        ":proto_io",
        ":summarize",
        ":tag",
        ":tensor",
        ":tensor_id",
        ":test_util",
        ":transform",
        ":validate",
        "//compiler/graph/proto:collection",
        "//compiler/graph/proto:config",
        "//compiler/graph/proto:graph",
        "//compiler/graph/proto:meta_graph",
        "//compiler/graph/proto:tensor",
        "//hlo/io:input",
        "//hlo/io:output",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
