load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:compiler_layer"])

# The facade. Its users get it as //:hlopipe.
hlopipe_cc_library(
    name = "api",
    srcs = ["hlopipe.cc"],
    hdrs = ["hlopipe.h"],
    implementation_deps = [
        ":output_warnings",
        "//hlo/base:out_of_memory",
        "//hlo/stablehlo",
    ],
    deps = [
        ":load",
        "//compiler/graph:op_registry",
        "//compiler/tf2xla:kernel",
        "//compiler/tf2xla/kernels:builtin_kernels",
        "//hlo/base:cancellation",
        "//hlo/base:status",
        "//hlo/base:warnings",
        "//hlo/builder",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/proto",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "//hlo/view:dot",
        "//passes:builtin",
        "//passes/builder",
        "//passes/core",
        "//passes/legalize:target_file",
        "//passes/view:page",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_cc_library(
    name = "load",
    srcs = [
        "load.cc",
        "load_graph.cc",
        "load_graph.h",
        "load_stablehlo.cc",
        "load_stablehlo.h",
    ],
    hdrs = [
        "load.h",
        "load_options.h",
    ],
    deps = [
        "//compiler/graph",
        "//compiler/graph:graph_file",
        "//compiler/graph:op_registry",
        "//compiler/graph:proto_io",
        "//compiler/graph/proto:config",
        "//compiler/saved_model",
        "//compiler/tf2xla:kernel",
        "//compiler/tf2xla:lower_graph",
        "//hlo/base:cancellation",
        "//hlo/base:status",
        "//hlo/base:stopwatch",
        "//hlo/base:warnings",
        "//hlo/io:detect_format",
        "//hlo/io:format",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/mlir/bytecode:jax_exported",
        "//hlo/proto",
        "//hlo/stablehlo",
        "//hlo/text:parser",
        "//hlo/verify:verifier",
        "//hlo/verify:xla_constraints",
        "//passes/core",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "variables",
    srcs = ["variables.cc"],
    hdrs = ["variables.h"],
    deps = [
        "//compiler/tf2xla:kernel",
        "//hlo/base:status",
        "//hlo/npz",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "output_warnings",
    srcs = ["output_warnings.cc"],
    hdrs = ["output_warnings.h"],
    deps = [
        "//hlo/base:warnings",
        "//hlo/ir",
        "//hlo/proto",
        "//hlo/view:coloring",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "api_test",
    srcs = [
        "cancellation_test.cc",
        "graph_test.cc",
        "hlopipe_test.cc",
        "load_test.cc",
    ],
    deps = [
        ":api",
        ":load",
        "//compiler/graph",
        "//compiler/graph:node_builder",
        "//hlo/eval:evaluator",
        "//hlo/io:output",
        "//hlo/proto",
        "//hlo/text:parser",
        "//passes/check",
        "//passes/schedule",
        "//passes/testing:pass_fixture",
        "//passes/testing:random_module",
        "//passes/testing:same_values",
        "@com_google_absl//absl/base:core_headers",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

sh_test(
    name = "public_headers_test",
    size = "small",
    srcs = ["public_headers_test.sh"],
    args = [
        "$(rootpaths //:public_headers)",
        "--",
        "$(rootpaths //:testing_headers)",
        "--",
        "$(rootpaths //:graph_headers)",
    ],
    data = [
        "//:graph_headers",
        "//:public_headers",
        "//:testing_headers",
    ],
)

QUOTED = [
    "cancellation_test.cc",
    "hlopipe_test.cc",
    "//examples/backend:chip_test.cc",
    "//examples/backend:compiler.cc",
    "//examples/backend:target.cc",
    "//examples/backend:main.cc",
    "//examples/backend:opt_main.cc",
    "//examples/stages:stages_opt.cc",
    "//hlo/ops:manual_test.cc",
    "//passes/core:conversion_test.cc",
]

sh_test(
    name = "manual_test",
    size = "small",
    srcs = ["manual_test.sh"],
    args = ["$(rootpath %s)" % file for file in ["//docs:embedding.md"] + QUOTED],
    data = ["//docs:embedding.md"] + QUOTED,
)

TARGET_MANUAL_FILES = [
    "//docs:targets.md",
    "//passes/legalize:legalize_test.cc",
]

sh_test(
    name = "target_manual_test",
    size = "small",
    srcs = ["manual_test.sh"],
    args = ["$(rootpath %s)" % file for file in TARGET_MANUAL_FILES],
    data = TARGET_MANUAL_FILES,
)

TUTORIAL_FILES = [
    "//docs:backend-tutorial.md",
    "//examples/backend:chip_test.cc",
    "//examples/backend:compiler.cc",
    "//examples/backend:main.cc",
    "//examples/backend:plugin.cc",
    "//examples/backend:run_main.cc",
    "//examples/backend:simulator.cc",
    "//examples/backend:target.cc",
]

sh_test(
    name = "tutorial_test",
    size = "small",
    srcs = ["manual_test.sh"],
    args = ["$(rootpath %s)" % file for file in TUTORIAL_FILES],
    data = TUTORIAL_FILES,
)

GRAPH_MANUAL_FILES = [
    "//docs:graphs.md",
    "//examples:build_graph.cc",
]

sh_test(
    name = "graph_manual_test",
    size = "small",
    srcs = ["manual_test.sh"],
    args = ["$(rootpath %s)" % file for file in GRAPH_MANUAL_FILES],
    data = GRAPH_MANUAL_FILES,
)

PLUGIN_MANUAL_FILES = [
    "//docs:plugins.md",
    "//examples/plugin:evaluator_backend.cc",
    "//examples/plugin:plugin.cc",
]

sh_test(
    name = "plugin_manual_test",
    size = "small",
    srcs = ["manual_test.sh"],
    args = ["$(rootpath %s)" % file for file in PLUGIN_MANUAL_FILES],
    data = PLUGIN_MANUAL_FILES,
)
