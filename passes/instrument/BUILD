load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "instrument",
    srcs = [
        "dumper.cc",
        "last_rewrite.cc",
        "pass_printer.cc",
        "progress_line.cc",
        "reproducer.cc",
        "statistics.cc",
        "text_snapshot.cc",
    ],
    hdrs = [
        "dumper.h",
        "last_rewrite.h",
        "pass_printer.h",
        "progress_line.h",
        "reproducer.h",
        "statistics.h",
        "text_sink.h",
        "text_snapshot.h",
    ],
    implementation_deps = [
        "//passes/control_flow",
        "//passes/memory:plan",
    ],
    deps = [
        "//hlo/base:status",
        "//hlo/base:stopwatch",
        "//hlo/cost",
        "//hlo/io:terminal",
        "//hlo/ir",
        "//hlo/text:printer",
        "//passes/core",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_googlesource_code_re2//:re2",
    ],
)

hlopipe_cc_test(
    name = "instrument_test",
    srcs = ["instrument_test.cc"],
    deps = [
        ":instrument",
        "//hlo/ir",
        "//hlo/text:parser",
        "@com_google_absl//absl/status",
    ],
)
