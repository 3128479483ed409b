load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")
load("//bazel:proto.bzl", "hlopipe_proto_library")

package(default_visibility = ["//:hlo_layer"])

# FrontendAttributes, OpMetadata and OpSharding, without the rest of a module.
hlopipe_proto_library(
    name = "annotations_proto",
    srcs = [
        "annotations.proto",
        "shape.proto",
    ],
)

# HloModuleProto, HloProto and HloSnapshot.
hlopipe_proto_library(
    name = "module_proto",
    srcs = [
        "instruction.proto",
        "module.proto",
    ],
    deps = ["//hlo/proto:annotations_proto"],
)

PUBLIC_HEADERS = [
    "reader.h",
    "sharding.h",
    "writer.h",
]

# Modules and shardings to and from the messages.
hlopipe_cc_library(
    name = "proto",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS + ["*_test.cc"],
    ),
    hdrs = PUBLIC_HEADERS,
    deps = [
        ":annotations_proto",
        ":module_proto",
        "//hlo/base:cancellation",
        "//hlo/base:status",
        "//hlo/io:format",
        "//hlo/io:message",
        "//hlo/io:wire",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:no_destructor",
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

hlopipe_cc_test(
    name = "proto_test",
    srcs = [
        "field_table.h",
        "proto_test.cc",
    ],
    data = [
        "testdata/fields.hlo",
        "//hlo/text:testdata",
    ],
    deps = [
        ":module_proto",
        ":proto",
        "//hlo/io:detect_format",
        "//hlo/io:input",
        "//hlo/io:wire",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
