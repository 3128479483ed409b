load("//bazel:proto.bzl", "hlopipe_proto_library")

package(default_visibility = ["//:compiler_layer"])

hlopipe_proto_library(
    name = "tensor",
    srcs = ["tensor.proto"],
)

hlopipe_proto_library(
    name = "graph",
    srcs = ["graph.proto"],
    deps = [":tensor"],
)

hlopipe_proto_library(
    name = "config",
    srcs = ["config.proto"],
    deps = [":tensor"],
)

hlopipe_proto_library(
    name = "collection",
    srcs = ["collection.proto"],
)

hlopipe_proto_library(
    name = "checkpoint",
    srcs = ["checkpoint.proto"],
    deps = [
        ":graph",
        ":tensor",
    ],
)

hlopipe_proto_library(
    name = "object_graph",
    srcs = ["object_graph.proto"],
    deps = [
        ":checkpoint",
        ":collection",
        ":graph",
        ":tensor",
    ],
)

hlopipe_proto_library(
    name = "meta_graph",
    srcs = ["meta_graph.proto"],
    deps = [
        ":collection",
        ":graph",
        ":object_graph",
        ":tensor",
    ],
)

hlopipe_proto_library(
    name = "quantization",
    srcs = ["quantization.proto"],
)
