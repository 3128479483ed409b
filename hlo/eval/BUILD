load("//bazel:cc.bzl", "hlopipe_cc_library", "hlopipe_cc_test")

exports_files(
    [
        "devices.h",
        "evaluator.h",
        "pieces.h",
    ],
    visibility = ["//:__pkg__"],
)

# The evaluation of many devices, which constant folding does not need.
DEVICES = [
    "devices.cc",
    "manual_regions.cc",
    "manual_regions.h",
    "network.cc",
    "network.h",
    "stepper.cc",
]

hlopipe_cc_library(
    name = "evaluator",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = DEVICES + [
            "*_test.cc",
            "arguments.*",
            "closeness.*",
            "devices.h",
            "evaluator.h",
            "evaluator_testing.h",
            "fourier.*",
            "pieces.*",
            "plain_product.h",
            "stepper.h",
            "substitution.h",
        ],
    ),
    hdrs = ["evaluator.h"],
    # Lanes and casts read elements through whatever type has their width.
    copts = [
        "-fno-strict-aliasing",
    ],
    implementation_deps = [
        "//hlo/ops:dynamic_sizes",
        "//hlo/ops:reshape_groups",
    ],
    visibility = ["//:hlo_layer"],
    deps = [
        ":algorithms",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:custom_calls",
        "//hlo/shardy:names",
        "//hlo/verify:late_binding",
        "//hlo/verify:shape_inference",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "arguments",
    srcs = ["arguments.cc"],
    hdrs = ["arguments.h"],
    visibility = ["//:hlo_layer"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "closeness",
    srcs = ["closeness.cc"],
    hdrs = ["closeness.h"],
    visibility = ["//:hlo_layer"],
    deps = [
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/text:printer",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

hlopipe_cc_library(
    name = "pieces",
    srcs = ["pieces.cc"],
    hdrs = ["pieces.h"],
    visibility = ["//:hlo_layer"],
    deps = [
        ":evaluator",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:device_groups",
        "//hlo/text:parser",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_library(
    name = "devices",
    srcs = DEVICES,
    hdrs = [
        "devices.h",
        "stepper.h",
    ],
    visibility = ["//:hlo_layer"],
    deps = [
        ":evaluator",
        ":pieces",
        "//hlo/base:status",
        "//hlo/ir",
        "//hlo/ops",
        "//hlo/ops:device_groups",
        "//hlo/shardy",
        "//hlo/shardy:names",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

# What the interpreter shares with the runtime of the CPU backend. It needs only the standard library.
hlopipe_cc_library(
    name = "algorithms",
    srcs = ["fourier.cc"],
    hdrs = [
        "fourier.h",
        "plain_product.h",
        "substitution.h",
    ],
    visibility = ["//compiler/cpu/runtime:__pkg__"],
)

filegroup(
    name = "cases",
    testonly = True,
    srcs = glob(["testdata/*.hlo"]),
    visibility = [
        "//compiler/cpu:__pkg__",
        "//hlo/ops:__pkg__",
    ],
)

hlopipe_cc_test(
    name = "eval_test",
    srcs = [
        "evaluator_test.cc",
        "evaluator_testing.h",
        "opcodes_test.cc",
    ],
    data = [":cases"],
    deps = [
        ":evaluator",
        "//hlo/base:status",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

hlopipe_cc_test(
    name = "devices_test",
    srcs = ["devices_test.cc"],
    data = ["testdata/devices.txt"],
    deps = [
        ":devices",
        ":pieces",
        "//hlo/base:status",
        "//hlo/io:input",
        "//hlo/ir",
        "//hlo/ops:custom_calls",
        "//hlo/text:parser",
        "//hlo/text:printer",
        "//hlo/verify:verifier",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
