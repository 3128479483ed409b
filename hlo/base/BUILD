load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "status",
    srcs = ["errors.cc"],
    hdrs = [
        "errors.h",
        "status_macros.h",
    ],
    deps = [
        "@com_google_absl//absl/base:core_headers",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
    ],
)

hlopipe_cc_library(
    name = "status_testing",
    testonly = True,
    hdrs = ["status_testing.h"],
    deps = [
        ":status",
        "@com_google_googletest//:gtest",
    ],
)

hlopipe_cc_library(
    name = "suggest",
    srcs = ["suggest.cc"],
    hdrs = ["suggest.h"],
    deps = [
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "excerpt",
    srcs = ["excerpt.cc"],
    hdrs = ["excerpt.h"],
    deps = ["@com_google_absl//absl/strings"],
)

hlopipe_cc_test(
    name = "base_test",
    srcs = [
        "base_test.cc",
        "out_of_memory_test.cc",
        "side_task_test.cc",
    ],
    deps = [
        ":cancellation",
        ":out_of_memory",
        ":side_task",
        ":status",
        ":suggest",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_library(
    name = "side_task",
    srcs = ["side_task.cc"],
    hdrs = ["side_task.h"],
    linkopts = ["-pthread"],
)

hlopipe_cc_library(
    name = "stopwatch",
    hdrs = ["stopwatch.h"],
)

hlopipe_cc_library(
    name = "cancellation",
    srcs = ["cancellation.cc"],
    hdrs = ["cancellation.h"],
    implementation_deps = [":out_of_memory"],
    deps = ["@com_google_absl//absl/status"],
)

hlopipe_cc_library(
    name = "warnings",
    srcs = ["warnings.cc"],
    hdrs = ["warnings.h"],
    deps = ["@com_google_absl//absl/strings"],
)

# The precompiled headers are built without exceptions.
cc_library(
    name = "out_of_memory",
    srcs = ["out_of_memory.cc"],
    hdrs = ["out_of_memory.h"],
    copts = ["-fexceptions"],
    deps = [
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
    ],
)

# Defines hlopipe::kRelease, the contents of //:VERSION.
cc_library(
    name = "release",
    hdrs = ["release.h"],
)

genrule(
    name = "release_header",
    srcs = ["//:VERSION"],
    outs = ["release.h"],
    cmd = """printf '#pragma once\\nnamespace hlopipe { inline constexpr char kRelease[] = "%s"; }\\n' "$$(cat $<)" >$@""",
)
