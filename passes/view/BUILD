load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "page",
    srcs = [
        "figures.cc",
        "page.cc",
        "run_record.cc",
    ],
    hdrs = [
        "figures.h",
        "page.h",
        "run_record.h",
    ],
    implementation_deps = [
        "//hlo/verify:verifier",
        "//hlo/view:html",
        "//passes/alias",
        "//passes/control_flow",
        "//passes/memory:plan",
        "//passes/schedule:liveness",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status:statusor",
    ],
    deps = [
        "//hlo/cost",
        "//hlo/ir",
        "//hlo/view:facts",
        "//passes/check",
        "//passes/core",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "view_test",
    srcs = ["view_test.cc"],
    deps = [
        ":page",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/view:facts",
        "//passes:builtin",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/strings",
    ],
)
