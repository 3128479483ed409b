load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:hlo_layer"])

hlopipe_cc_library(
    name = "coloring",
    srcs = ["coloring.cc"],
    hdrs = ["coloring.h"],
    deps = [
        "//hlo/base:suggest",
        "//hlo/ir",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "dot",
    srcs = ["dot.cc"],
    hdrs = ["dot.h"],
    implementation_deps = ["@com_google_protobuf//:protobuf"],
    deps = [
        ":coloring",
        "//hlo/ir",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "repeats",
    srcs = [
        "repeats.cc",
        "runs.cc",
    ],
    hdrs = [
        "repeats.h",
        "runs.h",
    ],
    deps = [
        "//hlo/ir",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "repeats_test",
    srcs = ["repeats_test.cc"],
    deps = [
        ":repeats",
        "//hlo/ir",
        "//hlo/text:parser",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "facts",
    hdrs = ["facts.h"],
    deps = [
        "//hlo/cost",
        "//hlo/ir",
    ],
)

genrule(
    name = "page",
    srcs = glob(["page/*"]) + ["//third_party/dagre"],
    outs = ["page.inc"],
    cmd = "LC_ALL=C awk -f $(location embed.awk) $(location page/page.html) $(SRCS) >$@",
    tools = ["embed.awk"],
    visibility = ["//visibility:private"],
)

hlopipe_cc_library(
    name = "html",
    srcs = [
        "html.cc",
        "page.inc",
    ],
    hdrs = ["html.h"],
    implementation_deps = ["@zlib"],
    deps = [
        ":coloring",
        ":facts",
        ":repeats",
        "//hlo/cost",
        "//hlo/io:json",
        "//hlo/ir",
        "//hlo/text:printer",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "view_test",
    srcs = ["view_test.cc"],
    deps = [
        ":coloring",
        ":dot",
        ":facts",
        ":html",
        "//hlo/ir",
        "//hlo/text:parser",
        "@com_google_absl//absl/strings",
    ],
)
