load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

exports_files(
    ["hlopipe.h"],
    visibility = ["//:__subpackages__"],
)

# The header as it is installed: #include <hlopipe.h>. Link libhlopipe.so with it.
cc_library(
    name = "header",
    hdrs = ["hlopipe.h"],
    strip_include_prefix = "/compiler/api/c",
    visibility = ["//visibility:public"],
)

hlopipe_cc_library(
    name = "c",
    srcs = [
        "errors.cc",
        "errors.h",
        "handles.h",
        "module.cc",
        "options.cc",
        "options.h",
        "walk.cc",
    ],
    hdrs = ["hlopipe.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//compiler/api",
        "//compiler/api:load",
        "//compiler/api:variables",
        "//hlo/base:cancellation",
        "//hlo/base:out_of_memory",
        "//hlo/base:release",
        "//hlo/base:status",
        "//hlo/base:suggest",
        "//hlo/eval:devices",
        "//hlo/io:detect_format",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/npz",
        "//hlo/npz:values",
        "//hlo/text:printer",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
    alwayslink = True,
)

config_setting(
    name = "asan",
    values = {"platform_suffix": "asan"},
)

constraint_setting(name = "sanitizer")

# No platform has it. @platforms//:incompatible would need a download.
constraint_value(
    name = "unsanitized",
    constraint_setting = ":sanitizer",
)

# Protobuf, zlib and libstdc++ are inside and hidden, since the process may hold other versions. It needs the environment's
# abseil and Snappy; //python:libraries has a copy that needs no environment.
cc_binary(
    name = "libhlopipe.so",
    additional_linker_inputs = ["exports.lds"],
    linkopts = [
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,-soname,libhlopipe.so",
        "-Wl,--strip-all",
        "-l:libstdc++.a",
        "-l:libz.a",
    ],
    linkshared = True,
    # Programs without the sanitizer's runtime could not load it, so their tests are skipped.
    target_compatible_with = select({
        ":asan": [":unsanitized"],
        "//conditions:default": [],
    }),
    visibility = ["//visibility:public"],
    deps = [":c"],
)

hlopipe_cc_test(
    name = "c_test",
    srcs = [
        "c_test.cc",
        "c_testing.h",
        "in_place_test.cc",
        "memory_test.cc",
    ],
    data = ["//examples:dense.pbtxt"],
    deps = [
        ":c",
        "@com_google_absl//absl/base:core_headers",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)

sh_test(
    name = "exports_test",
    size = "small",
    srcs = ["exports_test.sh"],
    args = [
        "$(rootpath hlopipe.h)",
        "$(rootpath libhlopipe.so)",
    ],
    data = [
        "hlopipe.h",
        ":libhlopipe.so",
    ],
)

MANUAL_FILES = [
    "//docs:c-api.md",
    "hlopipe.h",
    "libhlopipe.so",
]

sh_test(
    name = "manual_test",
    size = "small",
    srcs = ["manual_test.sh"],
    args = ["$(rootpath %s)" % file for file in MANUAL_FILES],
    data = MANUAL_FILES,
)
