load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//visibility:private"])

hlopipe_cc_library(
    name = "math_kernels",
    srcs = [
        "activation_kernels.cc",
        "binary_kernels.cc",
        "convolution.cc",
        "convolution.h",
        "convolution_kernels.cc",
        "crop_kernels.cc",
        "elementwise.cc",
        "elementwise.h",
        "fft_kernels.cc",
        "filter_kernels.cc",
        "generator_kernels.cc",
        "image_kernels.cc",
        "layers.cc",
        "layers.h",
        "linear_algebra_kernels.cc",
        "math_kernels.cc",
        "matmul_kernels.cc",
        "normalization_kernels.cc",
        "pooling_kernels.cc",
        "quantization_kernels.cc",
        "quantized_kernels.cc",
        "random_kernels.cc",
        "random_source.cc",
        "random_source.h",
        "reduction_kernels.cc",
        "resampling.cc",
        "resampling.h",
        "seeded_stream.cc",
        "seeded_stream.h",
        "tridiagonal.cc",
        "tridiagonal.h",
        "unary_kernels.cc",
    ],
    hdrs = ["math_kernels.h"],
    deps = [
        ":array_operands",
        ":families",
        ":formulas",
        ":operands",
        ":window_geometry",
        ":windows",
        "//compiler/graph/proto:quantization",
        "//compiler/tf2xla:kernel",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "builtin_kernels",
    srcs = ["builtin_kernels.cc"],
    hdrs = ["builtin_kernels.h"],
    visibility = ["//:compiler_layer"],
    deps = [
        ":array_kernels",
        ":math_kernels",
        ":value_kernels",
        "//compiler/tf2xla:kernel",
        "//compiler/tf2xla/size_rules",
        "@com_google_absl//absl/base:no_destructor",
    ],
)

hlopipe_cc_library(
    name = "value_kernels",
    srcs = [
        "basic_ops.cc",
        "call_module_op.cc",
        "control_flow_ops.cc",
        "hoist_weights.cc",
        "hoist_weights.h",
        "lists.cc",
        "lists.h",
        "optionals.cc",
        "optionals.h",
        "tensor_array_ops.cc",
        "tensor_list_ops.cc",
        "value_kernels.cc",
        "variable_ops.cc",
    ],
    hdrs = ["value_kernels.h"],
    deps = [
        "//compiler/graph:attr_slice",
        "//compiler/graph:tensor",
        "//compiler/tf2xla:kernel",
        "//compiler/tf2xla:tensor_literal",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
        "//hlo/stablehlo",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "array_kernels",
    srcs = [
        "array_kernels.cc",
        "block_kernels.cc",
        "collective_kernels.cc",
        "data_format_kernels.cc",
        "decimal_hash.cc",
        "decimal_hash.h",
        "diagonal_kernels.cc",
        "fill_kernels.cc",
        "gather_kernels.cc",
        "index_kernels.cc",
        "layout_kernels.cc",
        "optimizer_kernels.cc",
        "order_kernels.cc",
        "pad_kernels.cc",
        "scatter_kernels.cc",
        "segment_kernels.cc",
        "shard_kernels.cc",
        "slice_kernels.cc",
        "strided_slice.cc",
        "strided_slice.h",
        "subject.cc",
        "subject.h",
        "table_kernels.cc",
        "xla_kernels.cc",
    ],
    hdrs = ["array_kernels.h"],
    deps = [
        ":array_operands",
        ":families",
        ":formulas",
        ":operands",
        ":slice_index",
        ":table_file",
        "//compiler/graph:attr_slice",
        "//compiler/graph:tensor",
        "//compiler/graph:tensor_id",
        "//compiler/tf2xla:kernel",
        "//compiler/tf2xla:tensor_literal",
        "//compiler/tf2xla/size_rules:padded_ops",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/proto",
        "//hlo/proto:module_proto",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "table_file",
    srcs = ["table_file.cc"],
    hdrs = ["table_file.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "formulas",
    srcs = ["formulas.cc"],
    hdrs = ["formulas.h"],
    deps = [
        "//hlo/builder",
        "//hlo/ir",
    ],
)

hlopipe_cc_library(
    name = "operands",
    srcs = ["operands.cc"],
    hdrs = ["operands.h"],
    visibility = ["//compiler/tf2xla/size_rules:__pkg__"],
    deps = [
        "//compiler/tf2xla:kernel",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "array_operands",
    srcs = ["array_operands.cc"],
    hdrs = ["array_operands.h"],
    visibility = ["//compiler/tf2xla/size_rules:__pkg__"],
    deps = [
        ":operands",
        "//compiler/tf2xla:kernel",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_library(
    name = "slice_index",
    srcs = [
        "slice_index.cc",
        "traced_index.cc",
    ],
    hdrs = [
        "slice_index.h",
        "traced_index.h",
    ],
    visibility = ["//compiler/tf2xla/size_rules:__pkg__"],
    deps = [
        "//compiler/tf2xla:kernel",
        "//hlo/base:status",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_library(
    name = "families",
    hdrs = ["families.h"],
    deps = ["//compiler/tf2xla:kernel"],
)

hlopipe_cc_library(
    name = "window_geometry",
    srcs = ["window_geometry.cc"],
    hdrs = ["window_geometry.h"],
    visibility = ["//compiler/tf2xla/size_rules:__pkg__"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "windows",
    srcs = ["windows.cc"],
    hdrs = ["windows.h"],
    deps = [
        ":formulas",
        ":window_geometry",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "kernels_test",
    srcs = [
        "array_kernels_test.cc",
        "math_kernels_test.cc",
        "window_geometry_test.cc",
    ],
    deps = [
        ":window_geometry",
        "//compiler/tf2xla:kernel_testing",
        "//hlo/ir",
    ],
)

hlopipe_cc_test(
    name = "call_module_op_test",
    srcs = ["call_module_op_test.cc"],
    deps = [
        "//compiler/tf2xla:kernel_testing",
        "//passes/core",
        "@com_google_absl//absl/strings",
    ],
)
