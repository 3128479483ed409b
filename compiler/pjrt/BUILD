load("//bazel:cc.bzl", "hlopipe_cc_library")

package(default_visibility = ["//:compiler_layer"])

exports_files(
    ["hlopipe-pjrt.lds"],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "c_api",
    hdrs = ["c_api.h"],
)

hlopipe_cc_library(
    name = "arrays",
    srcs = ["arrays.cc"],
    hdrs = ["arrays.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

# Calls of FFI handlers, which need no plugin around them.
hlopipe_cc_library(
    name = "host_call",
    srcs = [
        "ffi_attributes.cc",
        "handlers.cc",
        "host_call.cc",
    ],
    hdrs = [
        "ffi_api.h",
        "ffi_attributes.h",
        "handlers.h",
        "host_call.h",
    ],
    implementation_deps = [
        ":arrays",
        "//hlo/mlir:tree",
        "//hlo/mlir/text:parser",
    ],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

# The kit. Whoever links it defines MakeBackend, and gets GetPjrtApi. Its users get it as //:pjrt.
hlopipe_cc_library(
    name = "pjrt",
    srcs = [
        "api.cc",
        "backend.cc",
        "buffer.cc",
        "client.cc",
        "compile.cc",
        "compile_options.cc",
        "executable.cc",
        "execute.cc",
        "literal_program.cc",
        "memory.cc",
        "plugin_flags.cc",
        "plugin_flags.h",
        "serve.cc",
        "signature.cc",
        "source_line.cc",
        "stored.cc",
    ],
    hdrs = [
        "backend.h",
        "buffer.h",
        "client.h",
        "compile.h",
        "compile_options.h",
        "executable.h",
        "literal_program.h",
        "memory.h",
        "serve.h",
        "signature.h",
        "source_line.h",
        "stored.h",
    ],
    implementation_deps = [
        "//compiler/api:load",
        "//compiler/flags",
        "//compiler/flags:contract_flags",
        "//compiler/flags:dump_flags",
        "//compiler/flags:output_flags",
        "//compiler/flags:pass_flags",
        "//compiler/flags:run_files",
        "//hlo/base:out_of_memory",
        "//hlo/base:release",
        "//hlo/cost",
        "//hlo/io:output",
        "//hlo/io:wire",
        "//hlo/mlir:tree",
        "//hlo/mlir/bytecode:reader",
        "//hlo/mlir/text:parser",
        "//hlo/proto",
        "//hlo/verify:verifier",
    ],
    deps = [
        ":arrays",
        ":c_api",
        ":host_call",
        "//compiler/api",
        "//hlo/base:status",
        "//hlo/ir",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
    alwayslink = True,
)
