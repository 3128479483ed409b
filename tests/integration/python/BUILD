load("//tests/integration:references.bzl", "reference_test")

exports_files(["with_wheel.sh"])

DATA = [
    "jax_programs.py",
    "support.py",
    "//:VERSION",
    "//docs:python.md",
    "//examples:dense.pbtxt",
    "//tests/released:pickles",
]

sh_test(
    name = "package_test",
    srcs = ["with_wheel.sh"],
    args = [
        "$(rootpath //python:wheel)",
        "$(rootpath package_test.py)",
    ],
    data = DATA + [
        "package_test.py",
        "//python:wheel",
    ],
)

[
    reference_test(
        name = reference + "_test",
        data = DATA,
        reference = reference,
        script = reference + "_test.py",
        wheel = True,
    )
    for reference in [
        "jax",
        "tensorflow",
    ]
]

reference_test(
    name = "platform_test",
    args = ["$(rootpath //python:plugin_wheel)"],
    data = ["//python:plugin_wheel"],
    reference = "jax",
    script = "platform_test.py",
    wheel = True,
)
