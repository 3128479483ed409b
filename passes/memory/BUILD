load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

package(default_visibility = ["//:passes_layer"])

hlopipe_cc_library(
    name = "plan",
    srcs = [
        "memory_plan.cc",
        "packing.cc",
        "timeline.cc",
    ],
    hdrs = [
        "memory_plan.h",
        "packing.h",
        "timeline.h",
    ],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//passes/alias",
        "//passes/core",
        "//passes/schedule",
        "//passes/schedule:liveness",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "memory",
    srcs = [
        "in_place.cc",
        "memory_passes.cc",
        "rematerialization.cc",
        "space_assignment.cc",
        "space_choice.cc",
        "space_choice.h",
        "space_demands.cc",
        "space_demands.h",
    ],
    hdrs = ["memory_passes.h"],
    implementation_deps = [
        ":plan",
        "//hlo/base:status",
        "//hlo/ir",
        "//passes/alias",
        "//passes/control_flow",
        "//passes/layout",
        "//passes/schedule",
        "//passes/schedule:liveness",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
    deps = [
        "//passes/core",
        "@com_google_absl//absl/status",
    ],
)

hlopipe_cc_library(
    name = "simulated_device",
    srcs = ["simulated_device.cc"],
    hdrs = ["simulated_device.h"],
    deps = [
        ":plan",
        "//hlo/base:status",
        "//hlo/ir",
        "//passes/schedule:liveness",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "simulator",
    srcs = ["simulator.cc"],
    hdrs = ["simulator.h"],
    implementation_deps = [
        ":plan",
        "//hlo/base:status",
        "//hlo/eval:devices",
        "//passes/core",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
    deps = [
        ":simulated_device",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "memory_test",
    srcs = [
        "memory_test.cc",
        "simulator_test.cc",
    ],
    deps = [
        ":plan",
        ":simulated_device",
        ":simulator",
        "//hlo/base:status",
        "//hlo/eval:evaluator",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//passes:builtin",
        "//passes/alias",
        "//passes/core",
        "//passes/testing:checked_run",
        "//passes/testing:pass_fixture",
        "//passes/testing:random_module",
        "//passes/testing:same_values",
        "@com_google_absl//absl/strings",
    ],
)
