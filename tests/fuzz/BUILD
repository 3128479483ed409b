load("//bazel:cc.bzl", "hlopipe_cc_test")
load(":fuzz.bzl", "hlopipe_fuzzer")

hlopipe_fuzzer(
    name = "text_fuzzer",
    srcs = ["text_fuzzer.cc"],
    seeds = ["//hlo/text:testdata"],
    deps = [
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "//hlo/verify:xla_constraints",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "text_mutation_test",
    srcs = ["text_mutation_test.cc"],
    data = ["//hlo/text:testdata"],
    deps = [
        ":text_fuzzer_sources",
        "//hlo/io:input",
    ],
)

hlopipe_fuzzer(
    name = "mlir_text_fuzzer",
    srcs = ["mlir_text_fuzzer.cc"],
    seeds = ["//hlo/mlir/text:testdata"],
    deps = [
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
        "//hlo/mlir/text:printer",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_test(
    name = "mlir_text_mutation_test",
    srcs = ["mlir_text_mutation_test.cc"],
    data = ["//hlo/mlir/text:testdata"],
    deps = [
        ":mlir_text_fuzzer_sources",
        "//hlo/io:input",
    ],
)

hlopipe_fuzzer(
    name = "proto_fuzzer",
    srcs = ["proto_fuzzer.cc"],
    seeds = glob(["proto_seeds/*"]),
    deps = [
        "//hlo/base:status",
        "//hlo/io:detect_format",
        "//hlo/ir",
        "//hlo/proto",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "proto_mutation_test",
    srcs = ["proto_mutation_test.cc"],
    data = glob(["proto_seeds/*"]),
    deps = [
        ":proto_fuzzer_sources",
        "//hlo/io:input",
        "//hlo/proto",
        "//hlo/verify:verifier",
    ],
)

hlopipe_fuzzer(
    name = "npz_fuzzer",
    srcs = ["npz_fuzzer.cc"],
    seeds = ["//hlo/npz:testdata"],
    deps = ["//hlo/npz"],
)

hlopipe_fuzzer(
    name = "target_fuzzer",
    srcs = ["target_fuzzer.cc"],
    seeds = ["//tests/docs:fixtures/chip.json"],
    deps = [
        "//hlo/text:parser",
        "//passes/core",
        "//passes/legalize:target_file",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_fuzzer(
    name = "bytecode_fuzzer",
    srcs = ["bytecode_fuzzer.cc"],
    seeds = ["//hlo/mlir/bytecode:testdata"],
    deps = [
        "//hlo/mlir:tree",
        "//hlo/mlir/bytecode:jax_exported",
        "//hlo/mlir/bytecode:reader",
        "//hlo/mlir/text:printer",
    ],
)

hlopipe_cc_test(
    name = "bytecode_mutation_test",
    srcs = ["bytecode_mutation_test.cc"],
    data = ["//hlo/mlir/bytecode:testdata"],
    deps = [
        ":bytecode_fuzzer_sources",
        "//hlo/io:input",
    ],
)

filegroup(
    name = "graph_seeds",
    srcs = glob(["graph_seeds/*"]),
    visibility = ["//tests:__subpackages__"],
)

hlopipe_fuzzer(
    name = "graph_fuzzer",
    srcs = ["graph_fuzzer.cc"],
    seeds = [":graph_seeds"],
    deps = [
        "//compiler/graph/proto:config",
        "//compiler/graph/proto:graph",
        "//compiler/tf2xla:lower_graph",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "graph_mutation_test",
    srcs = ["graph_mutation_test.cc"],
    data = [":graph_seeds"],
    deps = [
        ":graph_fuzzer_sources",
        "//compiler/graph:proto_io",
        "//compiler/graph/proto:graph",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_test(
    name = "checkpoint_mutation_test",
    srcs = ["checkpoint_mutation_test.cc"],
    data = glob(["checkpoint_seeds/*"]),
    deps = [
        ":checkpoint_fuzzer_sources",
        "//hlo/io:input",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_fuzzer(
    name = "checkpoint_fuzzer",
    srcs = ["checkpoint_fuzzer.cc"],
    seeds = glob(["checkpoint_seeds/*"]),
    deps = [
        "//compiler/saved_model:checkpoint",
        "//compiler/saved_model:checkpoint_testing",
        "//hlo/io:byte_reader",
    ],
)

hlopipe_fuzzer(
    name = "stablehlo_fuzzer",
    srcs = ["stablehlo_fuzzer.cc"],
    seeds = [
        "//hlo/mlir/bytecode:testdata",
        "//hlo/mlir/text:testdata",
        "//hlo/stablehlo:testdata",
    ],
    deps = [
        "//hlo/stablehlo",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "stablehlo_mutation_test",
    srcs = ["stablehlo_mutation_test.cc"],
    data = ["//hlo/stablehlo:testdata"],
    deps = [
        ":stablehlo_fuzzer_sources",
        "//hlo/io:input",
        "//hlo/stablehlo",
        "//hlo/text:parser",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_fuzzer(
    name = "pjrt_fuzzer",
    srcs = ["pjrt_fuzzer.cc"],
    seeds = glob(["pjrt_seeds/*"]),
    deps = [
        "//compiler/pjrt",
        "//compiler/pjrt:host_call",
        "//examples/plugin:evaluator_backend",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/status:statusor",
    ],
)

hlopipe_fuzzer(
    name = "saved_model_fuzzer",
    srcs = ["saved_model_fuzzer.cc"],
    seeds = ["//compiler/saved_model:model_protos"],
    deps = [
        "//compiler/api:load",
        "//hlo/io:input",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_test(
    name = "saved_model_mutation_test",
    srcs = ["saved_model_mutation_test.cc"],
    data = ["//compiler/saved_model:model_protos"],
    deps = [
        ":saved_model_fuzzer_sources",
        "//compiler/graph:proto_io",
        "//compiler/graph/proto:meta_graph",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_fuzzer(
    name = "table_file_fuzzer",
    srcs = ["table_file_fuzzer.cc"],
    seeds = glob(["table_file_seeds/*"]),
    deps = [
        "//compiler/tf2xla/kernels:table_file",
        "//hlo/ir",
    ],
)
