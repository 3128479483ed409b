load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "input",
    srcs = [
        "encoding.cc",
        "encoding.h",
        "input.cc",
    ],
    hdrs = ["input.h"],
    implementation_deps = ["//hlo/base:out_of_memory"],
    deps = [
        "//hlo/base:status",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@zlib",
    ],
)

hlopipe_cc_library(
    name = "location",
    srcs = ["location.cc"],
    hdrs = ["location.h"],
    deps = ["@com_google_absl//absl/strings"],
)

hlopipe_cc_library(
    name = "output",
    srcs = [
        "output.cc",
        "undo_log.cc",
    ],
    hdrs = [
        "output.h",
        "undo_log.h",
    ],
    deps = [
        ":location",
        "//hlo/base:status",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    implementation_deps = [
        "//hlo/base:status",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
        "@nlohmann_json//:json",
    ],
    deps = [
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "byte_reader",
    hdrs = ["byte_reader.h"],
)

hlopipe_cc_library(
    name = "wire",
    srcs = ["wire.cc"],
    hdrs = ["wire.h"],
    deps = [
        "//hlo/base:status",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_library(
    name = "message",
    srcs = ["message.cc"],
    hdrs = ["message.h"],
    deps = [
        "//hlo/base:excerpt",
        "//hlo/base:status",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
    ],
)

hlopipe_cc_library(
    name = "format",
    hdrs = ["format.h"],
)

hlopipe_cc_library(
    name = "detect_format",
    srcs = ["detect_format.cc"],
    hdrs = ["detect_format.h"],
    implementation_deps = [
        "//hlo/mlir/bytecode:jax_exported",
        "//hlo/mlir/bytecode:reader",
        "//hlo/mlir/text:parser",
    ],
    deps = [
        ":format",
        ":wire",
        "//hlo/base:status",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_test(
    name = "io_test",
    srcs = [
        "detect_format_test.cc",
        "input_test.cc",
        "json_test.cc",
        "output_test.cc",
    ],
    deps = [
        ":detect_format",
        ":input",
        ":json",
        ":location",
        ":output",
        ":wire",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@zlib",
    ],
)

hlopipe_cc_library(
    name = "terminal",
    srcs = ["terminal.cc"],
    hdrs = ["terminal.h"],
    deps = ["@com_google_absl//absl/strings"],
)
