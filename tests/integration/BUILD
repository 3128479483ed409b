load("//bazel:cc.bzl", "hlopipe_cc_binary")
load(":references.bzl", "reference_test")

sh_test(
    name = "files_test",
    srcs = ["files_test.py"],
    data = [
        "//tools:graph-edit",
        "//tools:hlo-opt",
        "//tools:hlo-run",
        "//tools:hlo-translate",
    ],
    visibility = ["//tests/integration/install:__pkg__"],
)

sh_test(
    name = "graph_edit_test",
    size = "small",
    srcs = ["graph_edit_test.sh"],
    data = ["//tools:graph-edit"],
    visibility = ["//tests/integration/install:__pkg__"],
)

hlopipe_cc_binary(
    name = "graph_builtin_ops",
    testonly = True,
    srcs = ["graph_builtin_ops.cc"],
    deps = [
        "//compiler/graph:op_registry",
        "//compiler/graph/proto:graph",
    ],
)

reference_test(
    name = "graph_tensorflow_test",
    data = [
        ":graph_builtin_ops",
        "//tools:graph-edit",
    ],
    reference = "tensorflow",
    script = "graph_tensorflow_test.py",
)

reference_test(
    name = "compare_jax_test",
    data = [
        "compare_dumps.py",
        "compare_programs.py",
        "//tools:hlo-opt",
    ],
    reference = "jax",
    script = "compare_jax_test.py",
)

reference_test(
    name = "compare_tf_test",
    data = [
        "compare_dumps.py",
        "//tools:hlo-opt",
    ],
    reference = "tensorflow",
    script = "compare_tf_test.py",
)

reference_test(
    name = "stages_jax_test",
    data = ["//examples/stages:sources"],
    reference = "jax",
    script = "stages_jax_test.py",
)

filegroup(
    name = "kernel_cases",
    srcs = glob(
        ["kernels_*.py"],
        exclude = ["kernels_*test.py"],
    ),
)

reference_test(
    name = "kernels_test",
    timeout = "eternal",
    args = [
        "$(rootpath //tools:hlo-run)",
        "$(rootpath //docs:tensorflow-ops.md)",
    ],
    data = [
        ":kernel_cases",
        "//docs:tensorflow-ops.md",
        "//tools:hlo-run",
    ],
    reference = "tensorflow",
    script = "kernels_test.py",
)

# A sample; `--test_arg=--all` runs the whole.
reference_test(
    name = "kernels_sweep_test",
    timeout = "long",
    args = ["$(rootpath //tools:hlo-run)"],
    data = [
        ":kernel_cases",
        "//tools:hlo-run",
    ],
    reference = "tensorflow",
    script = "kernels_sweep_test.py",
)

reference_test(
    name = "kernels_bounds_test",
    timeout = "long",
    args = ["$(rootpath //tools:hlo-run)"],
    data = [
        ":kernel_cases",
        "//tools:hlo-run",
    ],
    reference = "tensorflow",
    script = "kernels_bounds_test.py",
)

reference_test(
    name = "dynamic_models_test",
    size = "large",
    args = ["$(rootpath //tools:hlo-run)"],
    data = ["//tools:hlo-run"],
    reference = "tensorflow",
    script = "dynamic_models_test.py",
)

reference_test(
    name = "init_op_test",
    args = ["$(rootpath //tools:hlo-run)"],
    data = ["//tools:hlo-run"],
    reference = "tensorflow",
    script = "init_op_test.py",
)

[
    reference_test(
        name = name,
        args = ["$(rootpath //tools:hlo-run)"],
        data = ["//tools:hlo-run"],
        reference = "tensorflow",
        script = name + ".py",
    )
    for name in [
        "advice_test",
        "tables_test",
    ]
]

reference_test(
    name = "bridge_test",
    args = [
        "$(rootpath //tools:hlo-opt)",
        "$(rootpath //docs:tensorflow-ops.md)",
        "$(rootpath //docs:lowering.md)",
    ],
    data = [
        "//docs:lowering.md",
        "//docs:tensorflow-ops.md",
        "//tools:hlo-opt",
    ],
    reference = "tensorflow",
    script = "bridge_test.py",
)

reference_test(
    name = "keras_models_test",
    size = "large",
    args = [
        "$(rootpath //tools:hlo-run)",
    ],
    data = [
        "//tools:hlo-run",
    ],
    reference = "tensorflow",
    script = "keras_models_test.py",
)

reference_test(
    name = "loops_test",
    size = "large",
    args = ["$(rootpath //tools:hlo-run)"],
    data = [
        "loops_programs.py",
        "//tools:hlo-run",
    ],
    reference = "tensorflow",
    script = "loops_test.py",
)

reference_test(
    name = "training_test",
    args = [
        "$(rootpath //tools:hlo-opt)",
        "$(rootpath //tools:hlo-run)",
    ],
    data = [
        "//tools:hlo-opt",
        "//tools:hlo-run",
    ],
    reference = "tensorflow",
    script = "training_test.py",
    wheel = True,
)

exports_files([
    "with_jax.sh",
    "with_tensorflow.sh",
])

sh_test(
    name = "object_test",
    size = "small",
    srcs = ["object_test.py"],
    args = [
        "$(rootpath //tools:hlo-translate)",
        "$(rootpath //tools:hlo-run)",
        "$(rootpath //compiler/cpu/runtime:libhlopipe_cpu_runtime.so)",
    ],
    data = [
        "call_model.c",
        "//compiler/cpu/runtime:libhlopipe_cpu_runtime.so",
        "//tools:hlo-run",
        "//tools:hlo-translate",
    ],
)

reference_test(
    name = "stablehlo_jax_test",
    data = [
        "//hlo/stablehlo:testdata",
        "//tools:hlo-translate",
    ],
    reference = "jax",
    script = "stablehlo_jax_test.py",
)

# The corpus is not part of the repository. .ci/run runs this where it has one.
reference_test(
    name = "stablehlo_corpus_test",
    data = [
        "stablehlo_jax_test.py",
        "//tools:hlo-translate",
    ],
    env_inherit = ["HLOPIPE_CORPUS"],
    reference = "jax",
    script = "stablehlo_corpus_test.py",
    tags = [
        "external",
        "manual",
    ],
)

[
    reference_test(
        name = name,
        timeout = "long",
        args = [
            "$(rootpath //examples/backend:train.py)",
            "$(rootpath %s)" % plugin,
        ],
        data = [
            plugin,
            "//examples/backend:sources",
            "//examples/backend:train.py",
        ],
        reference = "jax",
        script = "chip_jax_test.py",
        wheel = True,
    )
    for name, plugin in {
        "chip_archive_jax_test": "//packaging:small_archive",
        "chip_jax_test": "//examples/backend:libchip.so",
    }.items()
]
