load("//bazel:cc.bzl", "hlopipe_cc_binary", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:tools_layer"])

hlopipe_cc_test(
    name = "flags_test",
    srcs = ["flags_test.cc"],
    deps = [
        ":process",
        "//compiler/flags",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_library(
    name = "process",
    srcs = ["process.cc"],
    hdrs = ["process.h"],
    deps = [
        "//compiler/flags",
        "//hlo/base:status",
        "//hlo/io:output",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_library(
    name = "guard_at_start",
    srcs = ["guard_at_start.cc"],
    deps = [":process"],
    alwayslink = True,
)

hlopipe_cc_library(
    name = "heap",
    srcs = ["heap.cc"],
    hdrs = ["heap.h"],
    deps = ["@com_google_absl//absl/base:core_headers"],
)

hlopipe_cc_library(
    name = "input_flags",
    srcs = ["input_flags.cc"],
    hdrs = ["input_flags.h"],
    deps = [
        "//compiler/api:load",
        "//compiler/api:variables",
        "//compiler/flags",
        "//compiler/flags:run_files",
        "//hlo/base:status",
        "//hlo/io:detect_format",
        "//hlo/io:output",
        "//hlo/ir",
        "//hlo/npz",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "trace_flags",
    srcs = ["trace_flags.cc"],
    hdrs = ["trace_flags.h"],
    deps = [
        "//compiler/flags",
        "//compiler/flags:pass_flags",
        "//hlo/base:status",
        "//hlo/io:terminal",
        "//hlo/ir",
        "//hlo/text:printer",
        "//passes/core",
        "//passes/instrument",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "select_flags",
    srcs = ["select_flags.cc"],
    hdrs = ["select_flags.h"],
    deps = [
        "//compiler/flags",
        "//compiler/flags:output_flags",
        "//hlo/base:status",
        "//hlo/io:output",
        "//hlo/ir",
        "//hlo/select",
        "//hlo/text:printer",
        "//passes/core",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "reproducer_flags",
    srcs = ["reproducer_flags.cc"],
    hdrs = ["reproducer_flags.h"],
    deps = [
        ":source",
        "//compiler/api:load",
        "//compiler/flags",
        "//compiler/flags:pass_flags",
        "//compiler/flags:run_files",
        "//hlo/base:status",
        "//hlo/io:output",
        "//hlo/ir",
        "//hlo/text:printer",
        "//passes/check",
        "//passes/core",
        "//passes/instrument",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "source",
    srcs = ["source.cc"],
    hdrs = ["source.h"],
    deps = [
        "//compiler/api:load",
        "//hlo/base:status",
        "//hlo/io:detect_format",
        "//hlo/io:input",
        "//hlo/ir",
        "//passes/instrument",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "compare_flags",
    srcs = ["compare_flags.cc"],
    hdrs = ["compare_flags.h"],
    deps = [
        ":process",
        "//compiler/api:load",
        "//compiler/flags",
        "//compiler/flags:run_files",
        "//hlo/base:status",
        "//hlo/base:warnings",
        "//hlo/io:detect_format",
        "//hlo/io:input",
        "//hlo/io:output",
        "//passes/compare",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "hlo_opt",
    srcs = ["hlo_opt.cc"],
    hdrs = ["hlo_opt.h"],
    deps = [
        ":compare_flags",
        ":heap",
        ":input_flags",
        ":process",
        ":reproducer_flags",
        ":select_flags",
        ":source",
        ":trace_flags",
        "//compiler/api",
        "//compiler/flags",
        "//compiler/flags:contract_flags",
        "//compiler/flags:dump_flags",
        "//compiler/flags:output_flags",
        "//compiler/flags:pass_flags",
        "//compiler/flags:run_files",
        "//hlo/base:release",
        "//hlo/base:status",
        "//hlo/base:stopwatch",
        "//hlo/io:json",
        "//hlo/io:output",
        "//hlo/ir",
        "//passes/core",
        "//passes/instrument",
        "//passes/view:page",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_binary(
    name = "hlo-opt",
    srcs = ["hlo_opt_main.cc"],
    # The dynamic linker looks for each symbol in one library after another, and most symbols are in these two. Naming
    # them before abseil's many libraries shortens a run on a small module by several percent.
    linkopts = [
        "-lstdc++",
        "-lc",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":guard_at_start",
        ":hlo_opt",
        "//compiler/api",
    ],
)

hlopipe_cc_binary(
    name = "graph-edit",
    srcs = ["graph_edit.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":guard_at_start",
        ":process",
        "//compiler/flags",
        "//compiler/flags:run_files",
        "//compiler/graph",
        "//compiler/graph:graph_file",
        "//compiler/graph:summarize",
        "//compiler/graph:tag",
        "//compiler/graph:transform",
        "//compiler/graph:validate",
        "//compiler/graph/proto:meta_graph",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/io:output",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "stacked_values",
    srcs = ["stacked_values.cc"],
    hdrs = ["stacked_values.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "hlo_run_steps",
    srcs = ["hlo_run_steps.cc"],
    hdrs = ["hlo_run_steps.h"],
    deps = [
        ":stacked_values",
        "//hlo/base:status",
        "//hlo/eval:arguments",
        "//hlo/ir",
        "//hlo/npz",
        "//hlo/npz:values",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "hlo_run_variables",
    srcs = ["hlo_run_variables.cc"],
    hdrs = ["hlo_run_variables.h"],
    deps = [
        ":hlo_run_steps",
        "//compiler/api:load",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/npz",
        "//hlo/npz:values",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "hlo_run_devices",
    srcs = ["hlo_run_devices.cc"],
    hdrs = ["hlo_run_devices.h"],
    deps = [
        ":stacked_values",
        "//hlo/base:status",
        "//hlo/eval:devices",
        "//hlo/eval:evaluator",
        "//hlo/eval:pieces",
        "//hlo/ir",
        "//hlo/ops:device_groups",
        "//passes/memory:simulator",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "native_program",
    hdrs = ["native_program.h"],
    deps = [
        "//hlo/ir",
        "//hlo/ops:device_groups",
        "//passes/core",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "backend_flags",
    srcs = ["backend_flags.cc"],
    hdrs = ["backend_flags.h"],
    deps = [
        ":hlo_run_devices",
        ":hlo_run_steps",
        ":native_program",
        "//compiler/flags",
        "//hlo/base:status",
        "//hlo/base:stopwatch",
        "//hlo/eval:closeness",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//passes:builtin",
        "//passes/core",
        "//passes/memory:simulator",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "hlo_run",
    srcs = ["hlo_run.cc"],
    hdrs = ["hlo_run.h"],
    deps = [
        ":backend_flags",
        ":hlo_run_devices",
        ":hlo_run_variables",
        ":input_flags",
        ":native_program",
        ":process",
        ":source",
        "//compiler/api",
        "//compiler/api:load",
        "//compiler/api:variables",
        "//compiler/flags",
        "//compiler/flags:pass_flags",
        "//compiler/flags:run_files",
        "//hlo/base:status",
        "//hlo/io:input",
        "//hlo/io:output",
        "//hlo/npz",
        "//hlo/npz:values",
        "//hlo/text:printer",
        "//passes/instrument",
        "//passes/memory:simulator",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_binary(
    name = "hlo-run",
    srcs = ["hlo_run_main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":guard_at_start",
        ":hlo_run",
        ":native_program",
        "//compiler/api",
        "//compiler/cpu",
        "//passes/memory:simulator",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

sh_test(
    name = "hlo_run_test",
    size = "small",
    srcs = ["hlo_run_test.sh"],
    data = [
        ":hlo-run",
        "//compiler/saved_model:testdata",
    ],
)

hlopipe_cc_library(
    name = "code_flags",
    srcs = ["code_flags.cc"],
    hdrs = ["code_flags.h"],
    deps = [
        "//compiler/cpu",
        "//compiler/flags",
        "//compiler/flags:run_files",
        "//hlo/base:status",
        "//hlo/io:output",
        "//hlo/ir",
        "//passes/core",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_binary(
    name = "hlo-translate",
    srcs = ["hlo_translate.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":code_flags",
        ":guard_at_start",
        ":input_flags",
        ":process",
        "//compiler/api:load",
        "//compiler/api:output_warnings",
        "//compiler/flags",
        "//compiler/flags:pass_flags",
        "//compiler/flags:run_files",
        "//hlo/base:status",
        "//hlo/io:output",
        "//hlo/ir",
        "//hlo/stablehlo",
        "//hlo/text:printer",
        "//passes:builtin",
        "@com_google_absl//absl/status",
    ],
)
