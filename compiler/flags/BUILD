load("//bazel:cc.bzl", "hlopipe_cc_library")

# What the tools share with a plugin's HLOPIPE_FLAGS.
package(default_visibility = ["//:compiler_layer"])

hlopipe_cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/io:output",
        "//hlo/io:terminal",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "run_files",
    srcs = ["run_files.cc"],
    hdrs = ["run_files.h"],
    deps = [
        ":flags",
        "//hlo/base:status",
        "//hlo/io:input",
        "//hlo/io:location",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "pass_flags",
    srcs = ["pass_flags.cc"],
    hdrs = ["pass_flags.h"],
    deps = [
        ":flags",
        ":run_files",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/io:input",
        "//passes/core",
        "//passes/legalize:target_file",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)

hlopipe_cc_library(
    name = "contract_flags",
    srcs = ["contract_flags.cc"],
    hdrs = ["contract_flags.h"],
    deps = [
        ":flags",
        "//compiler/api",
        "//hlo/base:status",
        "//hlo/ir",
        "//passes/check",
        "//passes/core",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)

hlopipe_cc_library(
    name = "dump_flags",
    srcs = ["dump_flags.cc"],
    hdrs = ["dump_flags.h"],
    deps = [
        ":flags",
        ":output_flags",
        ":run_files",
        "//hlo/base:status",
        "//hlo/io:output",
        "//hlo/ir",
        "//passes/core",
        "//passes/instrument",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_googlesource_code_re2//:re2",
    ],
)

hlopipe_cc_library(
    name = "output_flags",
    srcs = ["output_flags.cc"],
    hdrs = ["output_flags.h"],
    deps = [
        ":flags",
        "//compiler/api:output_warnings",
        "//hlo/io:output",
        "//hlo/ir",
        "//hlo/proto",
        "//hlo/stablehlo",
        "//hlo/text:printer",
        "//hlo/view:dot",
        "//passes/view:page",
        "@com_google_absl//absl/status",
    ],
)
