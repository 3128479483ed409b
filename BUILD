exports_files([
    ".clang-tidy",
    "LICENSE",
    "README.md",
    "VERSION",
    "pyproject.toml",
    "setup.py",
])

# Dependencies point one way: tools -> compiler -> passes -> hlo. Each group
# holds a layer and everything that may depend on it.
package_group(
    name = "tools_layer",
    packages = [
        "//",
        "//docs/...",
        "//examples/...",
        "//packaging/...",
        "//tests/...",
        "//tools/...",
    ],
)

package_group(
    name = "compiler_layer",
    includes = [":tools_layer"],
    packages = ["//compiler/..."],
)

package_group(
    name = "passes_layer",
    includes = [":compiler_layer"],
    packages = ["//passes/..."],
)

package_group(
    name = "hlo_layer",
    includes = [":passes_layer"],
    packages = ["//hlo/..."],
)

# The C++ interface; see docs/embedding.md. No other C++ target is visible outside this workspace.

API_HEADERS = [
    "//compiler/api:hlopipe.h",
    "//compiler/api:load_options.h",
    "//hlo/base:warnings.h",
    "//compiler/tf2xla:kernel.h",
    "//compiler/tf2xla:lower_options.h",
    "//hlo/base:cancellation.h",
    "//hlo/base:errors.h",
    "//hlo/base:status_macros.h",
    "//hlo/builder:emitter.h",
    "//hlo/builder:helpers.h",
    "//hlo/builder:ops.h",
    "//hlo/builder:xla_builder.h",
    "//hlo/decompose:arithmetic.h",
    "//hlo/decompose:arrays.h",
    "//hlo/decompose:diagonal_bands.h",
    "//hlo/decompose:einsum.h",
    "//hlo/decompose:einsum_equation.h",
    "//hlo/decompose:elementwise.h",
    "//hlo/decompose:factorizations.h",
    "//hlo/decompose:incomplete_functions.h",
    "//hlo/decompose:indexing.h",
    "//hlo/decompose:jacobi.h",
    "//hlo/decompose:matrices.h",
    "//hlo/decompose:random_bits.h",
    "//hlo/decompose:reductions.h",
    "//hlo/decompose:sorting.h",
    "//hlo/decompose:special_functions.h",
    "//hlo/eval:devices.h",
    "//hlo/eval:evaluator.h",
    "//hlo/eval:pieces.h",
    "//hlo/text:printer.h",
    "//hlo/verify:verifier.h",
    "//hlo/ir:aliasing.h",
    "//hlo/ir:attribute_set.h",
    "//hlo/ir:clone.h",
    "//hlo/ir:computation.h",
    "//hlo/ir:context.h",
    "//hlo/ir:devices.h",
    "//hlo/ir:element_type.h",
    "//hlo/ir:field.h",
    "//hlo/ir:field_records.h",
    "//hlo/ir:instruction.h",
    "//hlo/ir:layout_details.h",
    "//hlo/ir:literal.h",
    "//hlo/ir:metadata.h",
    "//hlo/ir:module.h",
    "//hlo/ir:module_config.h",
    "//hlo/ir:opcode.h",
    "//hlo/ir:origin.h",
    "//hlo/ir:properties.h",
    "//hlo/ir:replica_groups.h",
    "//hlo/ir:shape.h",
    "//hlo/ir:sharding.h",
    "//hlo/ir:stage.h",
    "//hlo/ops:algebra.h",
    "//hlo/ops:collective.h",
    "//hlo/ops:constants.h",
    "//hlo/ops:control_flow.h",
    "//hlo/ops:custom_calls.h",
    "//hlo/ops:device_groups.h",
    "//hlo/ops:dimension_map.h",
    "//hlo/ops:dot.h",
    "//hlo/ops:gather_scatter.h",
    "//hlo/ops:reduction.h",
    "//hlo/ops:view.h",
    "//hlo/ops:window.h",
    "//passes/builder:backend_calls.h",
    "//passes/builder:rewrite_builder.h",
    "//passes/core:attribute_policy.h",
    "//passes/core:audit.h",
    "//passes/core:call_graph.h",
    "//passes/core:conversion.h",
    "//passes/core:match.h",
    "//passes/core:options.h",
    "//passes/core:pass.h",
    "//passes/core:pipeline.h",
    "//passes/core:pass_options.h",
    "//passes/core:refusal.h",
    "//passes/core:registry.h",
    "//passes/core:rewriter.h",
    "//passes/core:rules.h",
    "//passes/core:target.h",
    "//passes/core:target_layouts.h",
    "//passes/core:target_memory.h",
    "//passes/legalize:target_file.h",
    "//passes/memory:memory_plan.h",
    "//passes/memory:simulated_device.h",
    "//passes/memory:simulator.h",
    "//passes/schedule:buffer_assignment.h",
    "//passes/schedule:liveness.h",
]

# These also include protobuf; see docs/graphs.md.
GRAPH_HEADERS = [
    "//compiler/graph:attr_scope.h",
    "//compiler/graph:attr_slice.h",
    "//compiler/graph:attr_value.h",
    "//compiler/graph:data_type.h",
    "//compiler/graph:frontend_attributes.h",
    "//compiler/graph:function_library.h",
    "//compiler/graph:graph.h",
    "//compiler/graph:node_builder.h",
    "//compiler/graph:node_def_util.h",
    "//compiler/graph:op_registry.h",
    "//compiler/graph:op_spec.h",
    "//compiler/graph:proto_io.h",
    "//compiler/graph:tag.h",
    "//compiler/graph:tensor.h",
    "//compiler/graph:tensor_id.h",
    "//compiler/graph:tensor_shape.h",
    "//compiler/graph:transform.h",
    "//compiler/graph:transform_context.h",
    "//compiler/graph:transform_handlers.h",
    "//compiler/graph/proto:checkpoint.pb.h",
    "//compiler/graph/proto:collection.pb.h",
    "//compiler/graph/proto:graph.pb.h",
    "//compiler/graph/proto:meta_graph.pb.h",
    "//compiler/graph/proto:object_graph.pb.h",
    "//compiler/graph/proto:tensor.pb.h",
    "//hlo/proto:annotations.pb.h",
    "//hlo/proto:shape.pb.h",
]

# See docs/plugins.md.
PJRT_HEADERS = [
    "//compiler/pjrt:backend.h",
    "//compiler/pjrt:c_api.h",
    "//compiler/pjrt:host_call.h",
    "//compiler/pjrt:literal_program.h",
]

# Installed only because the others include them.
INTERNAL_HEADERS = [
    "//hlo/ir:arena.h",
    "//hlo/ir:fields.inc",
    "//hlo/ir:names.h",
    "//hlo/ir:opcodes.inc",
    "//passes/core:attribute_ledger.h",
    "//passes/core:draft.h",
    "//passes/core:pass_context.h",
]

# What is installed. They include no other header of ours.
filegroup(
    name = "public_headers",
    srcs = API_HEADERS + PJRT_HEADERS + INTERNAL_HEADERS + [
        "//tools:hlo_opt.h",
        "//tools:hlo_run.h",
    ],
    visibility = ["//visibility:public"],
)

filegroup(
    name = "graph_headers",
    srcs = GRAPH_HEADERS,
    visibility = ["//visibility:public"],
)

filegroup(
    name = "testing_headers",
    srcs = ["//passes/testing:pass_fixture.h"],
    visibility = ["//visibility:public"],
)

# The facade, and all that a backend's passes, rules and kernels need.
cc_library(
    name = "hlopipe",
    hdrs = API_HEADERS,
    visibility = ["//visibility:public"],
    deps = [
        "//compiler/api",
        "//hlo/decompose",
        "//hlo/eval:devices",
        "//hlo/eval:evaluator",
        "//hlo/ops",
        "//hlo/ops:dimension_map",
        "//passes/builder",
        "//passes/builder:backend_calls",
        "//passes/legalize:target_file",
        "//passes/memory:plan",
        "//passes/memory:simulated_device",
        "//passes/memory:simulator",
        "//passes/schedule",
    ],
)

# Building, tagging and copying TensorFlow graphs.
cc_library(
    name = "graph",
    hdrs = GRAPH_HEADERS,
    visibility = ["//visibility:public"],
    deps = [
        ":hlopipe",
        "//compiler/graph",
        "//compiler/graph:node_builder",
        "//compiler/graph:proto_io",
        "//compiler/graph:tag",
        "//compiler/graph:transform",
    ],
)

# HloOptMain.
cc_library(
    name = "hlo_opt",
    hdrs = ["//tools:hlo_opt.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":hlopipe",
        "//tools:hlo_opt",
    ],
)

# HloRunMain.
cc_library(
    name = "hlo_run",
    hdrs = ["//tools:hlo_run.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":hlopipe",
        "//tools:hlo_run",
    ],
)

# The plugin kit; `hlopipe_pjrt_plugin` of defs.bzl links it.
cc_library(
    name = "pjrt",
    hdrs = PJRT_HEADERS,
    visibility = ["//visibility:public"],
    deps = [
        ":hlopipe",
        "//compiler/pjrt",
    ],
)

# PJRT's declarations alone, for a program that loads a plugin.
alias(
    name = "pjrt_c",
    actual = "//compiler/pjrt:c_api",
    visibility = ["//visibility:public"],
)

# The fixture for testing passes, which needs googletest.
cc_library(
    name = "testing",
    testonly = True,
    hdrs = [":testing_headers"],
    visibility = ["//visibility:public"],
    deps = [
        ":hlopipe",
        "//passes/testing:pass_fixture",
    ],
)
