load("//bazel:cc.bzl", "hlopipe_cc_binary", "hlopipe_cc_library", "hlopipe_cc_test")
load("//bazel:generated_page.bzl", "generated_page")

package(default_visibility = ["//:compiler_layer"])

hlopipe_cc_library(
    name = "tensor_literal",
    srcs = ["tensor_literal.cc"],
    hdrs = ["tensor_literal.h"],
    deps = [
        "//compiler/graph:tensor",
        "//compiler/graph/proto:tensor",
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
    ],
)

# What a kernel needs: KernelContext and KernelRegistry, and the machinery
# behind them, whose headers are for this package and its kernels alone.
hlopipe_cc_library(
    name = "kernel",
    srcs = [
        "activation.cc",
        "activation.h",
        "body_library.cc",
        "branches.cc",
        "kernel.cc",
        "loop.cc",
        "lowering.cc",
        "node_context.cc",
        "node_index.cc",
        "node_order.cc",
        "node_order.h",
        "region.cc",
        "schedule.cc",
        "schedule.h",
        "value.cc",
        "zones.cc",
        "zones.h",
    ],
    hdrs = [
        "body.h",
        "body_library.h",
        "branches.h",
        "budget.h",
        "kernel.h",
        "loop.h",
        "lower_options.h",
        "lowering.h",
        "node_context.h",
        "node_index.h",
        "region.h",
        "value.h",
    ],
    deps = [
        ":tensor_literal",
        "//compiler/graph:attr_slice",
        "//compiler/graph:frontend_attributes",
        "//compiler/graph:function_library",
        "//compiler/graph:node_def_util",
        "//compiler/graph:proto_io",
        "//compiler/graph:tensor",
        "//compiler/graph:tensor_id",
        "//compiler/graph/proto:graph",
        "//hlo/base:cancellation",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/builder",
        "//hlo/builder:constant_evaluator",
        "//hlo/ir",
        "//hlo/proto",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "lower_graph",
    srcs = [
        "config_flags.cc",
        "feeds.cc",
        "feeds.h",
        "lower_graph.cc",
    ],
    hdrs = [
        "config_flags.h",
        "lower_graph.h",
    ],
    deps = [
        ":kernel",
        ":tensor_literal",
        "//compiler/graph:attr_slice",
        "//compiler/graph:function_library",
        "//compiler/graph:node_def_util",
        "//compiler/graph:op_registry",
        "//compiler/graph:tensor",
        "//compiler/graph:tensor_id",
        "//compiler/graph/proto:config",
        "//compiler/graph/proto:graph",
        "//compiler/tf2xla/kernels:builtin_kernels",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/ir",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "graph_text",
    testonly = True,
    srcs = ["graph_text.cc"],
    hdrs = ["graph_text.h"],
    deps = [
        ":tensor_literal",
        "//compiler/graph:attr_slice",
        "//compiler/graph:frontend_attributes",
        "//compiler/graph:function_library",
        "//compiler/graph:node_def_util",
        "//compiler/graph:op_registry",
        "//compiler/graph:tensor",
        "//compiler/graph:tensor_id",
        "//compiler/graph/proto:graph",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/text:parser",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "kernel_testing",
    testonly = True,
    srcs = ["kernel_testing.cc"],
    hdrs = ["kernel_testing.h"],
    deps = [
        ":graph_text",
        ":lower_graph",
        "//compiler/graph:node_def_util",
        "//compiler/graph:op_registry",
        "//compiler/graph:tensor",
        "//compiler/graph:tensor_id",
        "//compiler/graph/proto:config",
        "//hlo/base:status",
        "//hlo/base:status_testing",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@com_google_googletest//:gtest",
    ],
)

hlopipe_cc_test(
    name = "tf2xla_test",
    srcs = [
        "control_flow_test.cc",
        "lists_test.cc",
        "lower_graph_test.cc",
    ],
    deps = [
        ":graph_text",
        ":kernel",
        ":kernel_testing",
        ":lower_graph",
        "//compiler/graph:op_registry",
        "//compiler/graph/proto:config",
        "//compiler/tf2xla/kernels:builtin_kernels",
        "//hlo/builder",
        "//hlo/eval:evaluator",
        "//passes/core",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)

hlopipe_cc_binary(
    name = "ops_page_generator",
    srcs = ["ops_page.cc"],
    deps = [
        "//compiler/tf2xla/kernels:builtin_kernels",
        "//hlo/io:output",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/strings",
    ],
)

generated_page(
    name = "ops_page",
    generator = ":ops_page_generator",
    page = "//docs:tensorflow-ops.md",
)
