load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "expand",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    implementation_deps = [
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ops:device_groups",
        "//passes/builder",
        "//passes/expand/math",
    ],
    deps = [
        "//hlo/ir",
        "//hlo/ops",
        "//passes/core",
        "//passes/rules:definition",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "expand_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":expand",
        "//hlo/builder",
        "//hlo/decompose",
        "//hlo/ir",
        "//hlo/text:printer",
        "//passes/core",
        "//passes/legalize:target_file",
        "//passes/testing:pass_fixture",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)
