load("//bazel:cc.bzl", "hlopipe_cc_test")
load("//tests/integration:references.bzl", "reference_test")

exports_files(["c_program_test.sh"])

PLUGIN = "//examples/plugin:libevaluator.so"

hlopipe_cc_test(
    name = "pjrt_test",
    srcs = [
        "buffers_test.cc",
        "executables_test.cc",
        "host_call_test.cc",
        "pjrt_testing.cc",
        "pjrt_testing.h",
    ],
    deps = [
        "//compiler/api",
        "//compiler/pjrt",
        "//compiler/pjrt:c_api",
        "//compiler/pjrt:host_call",
        "//examples/plugin:evaluator_backend",
        "//hlo/io:wire",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

[
    sh_test(
        name = name,
        size = "small",
        srcs = ["c_program_test.sh"],
        args = [
            "$(rootpath //examples/plugin:run_plugin)",
            "$(rootpath %s)" % plugin,
            "$(rootpath //examples/plugin:affine.mlir)",
        ],
        data = [
            plugin,
            "//examples/plugin:affine.mlir",
            "//examples/plugin:run_plugin",
        ],
    )
    for name, plugin in [
        ("c_program_test", PLUGIN),
        ("cpu_c_program_test", "//compiler/cpu/plugin:libhlopipe_pjrt_cpu.so"),
    ]
]

reference_test(
    name = "jax_test",
    data = [
        PLUGIN,
        "//examples/plugin:jax_plugins/evaluator/__init__.py",
    ],
    reference = "jax",
    script = "jax_test.py",
    wheel = True,
)
