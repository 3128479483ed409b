DATA = [
    "support.py",
    "//:VERSION",
    "//docs:python.md",
    "//examples:dense.pbtxt",
    "//python:wheel",
    "//tests/released:pickles",
]

# Each runs its script, which a launcher may precede, where only the wheel is installed.
[
    sh_test(
        name = name,
        srcs = ["with_wheel.sh"],
        args = ["$(rootpath %s)" % file for file in ["//python:wheel"] + launcher + [name + ".py"]],
        data = DATA + launcher + [name + ".py"],
        env_inherit = variables,
    )
    for name, launcher, variables in [
        ("package_test", [], []),
        (
            "jax_test",
            ["//tests/integration:with_jax.sh"],
            ["HLOPIPE_JAX_PYTHON"],
        ),
        (
            "tensorflow_test",
            ["//tests/integration:with_tensorflow.sh"],
            ["HLOPIPE_TF_PYTHON"],
        ),
    ]
]
