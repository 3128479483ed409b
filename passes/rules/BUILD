load("//bazel:cc.bzl", "hlopipe_cc_library")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "definition",
    hdrs = ["definition.h"],
    deps = [
        "//hlo/ir",
        "//passes/core",
    ],
)
