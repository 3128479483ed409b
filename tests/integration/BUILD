load("//bazel:cc.bzl", "hlopipe_cc_binary")

sh_test(
    name = "graph_edit_test",
    size = "small",
    srcs = ["graph_edit_test.sh"],
    data = ["//tools:graph-edit"],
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

sh_test(
    name = "graph_tensorflow_test",
    srcs = ["with_tensorflow.sh"],
    args = ["$(rootpath graph_tensorflow_test.py)"],
    data = [
        "graph_tensorflow_test.py",
        ":graph_builtin_ops",
        "//tools:graph-edit",
    ],
    env_inherit = ["HLOPIPE_TF_PYTHON"],
)

sh_test(
    name = "compare_jax_test",
    srcs = ["with_jax.sh"],
    args = ["$(rootpath compare_jax_test.py)"],
    data = [
        "compare_jax_test.py",
        "//tools:hlo-opt",
    ],
    env_inherit = ["HLOPIPE_JAX_PYTHON"],
)

sh_test(
    name = "kernels_test",
    timeout = "long",
    srcs = ["with_tensorflow.sh"],
    args = [
        "$(rootpath kernels_test.py)",
        "$(rootpath //tools:hlo-run)",
        "$(rootpath //docs:tensorflow-ops.md)",
    ],
    data = glob(["kernels_*.py"]) + [
        "//docs:tensorflow-ops.md",
        "//tools:hlo-run",
    ],
    env_inherit = ["HLOPIPE_TF_PYTHON"],
)

sh_test(
    name = "keras_models_test",
    size = "large",
    srcs = ["with_tensorflow.sh"],
    args = [
        "$(rootpath keras_models_test.py)",
        "$(rootpath //tools:hlo-run)",
    ],
    data = [
        "keras_models_test.py",
        "//tools:hlo-run",
    ],
    env_inherit = ["HLOPIPE_TF_PYTHON"],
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

sh_test(
    name = "stablehlo_jax_test",
    srcs = ["with_jax.sh"],
    args = ["$(rootpath stablehlo_jax_test.py)"],
    data = [
        "stablehlo_jax_test.py",
        "//compiler/mlir:testdata",
        "//tools:hlo-translate",
    ],
    env_inherit = [
        "HLOPIPE_CORPUS",
        "HLOPIPE_JAX_PYTHON",
    ],
)
