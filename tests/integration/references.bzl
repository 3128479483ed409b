"""Tests that compare with real TensorFlow or JAX.

Each reference is a conda environment of its own, NAME-environment.yml. A variable names its Python: `./bazelw` sets it
unless the user has. A test cannot install anything from its sandbox, so it depends on a repository that does, and Bazel
fetches that only when it is about to run such a test.
"""

load("//third_party:environment.bzl", "call_environment_script")

_VARIABLES = {
    "jax": "HLOPIPE_JAX_PYTHON",
    "tensorflow": "HLOPIPE_TF_PYTHON",
}

# .bazelrc sets it for the commands that run tests, so that `build //...` installs nothing.
_RUNS_TESTS = "HLOPIPE_RUNS_TESTS"

def _reference_impl(ctx):
    python = ctx.os.environ.get(ctx.attr.variable, "")
    is_ours = python.startswith(call_environment_script(ctx, "environment_prefix", ctx.attr.packages))
    if is_ours and _RUNS_TESTS in ctx.os.environ:
        call_environment_script(ctx, "ensure_environment", ctx.attr.packages)
    ctx.file("BUILD", 'filegroup(name = "environment", visibility = ["//visibility:public"])\n')

_reference = repository_rule(
    implementation = _reference_impl,
    environ = _VARIABLES.values() + [_RUNS_TESTS],
    # Each new server looks again, since the cache folder may have been cleaned.
    local = True,
    attrs = {"packages": attr.label(), "variable": attr.string()},
)

# buildifier: disable=unnamed-macro
def reference_repositories():
    """For hlopipe's own WORKSPACE. One that embeds hlopipe does not need them."""
    for reference, variable in _VARIABLES.items():
        _reference(name = "hlopipe_" + reference, packages = Label(":%s-environment.yml" % reference), variable = variable)

def reference_test(name, reference, script, args = [], data = [], env_inherit = [], wheel = False, **kwargs):
    """An `sh_test` that runs a Python script through with_REFERENCE.sh.

    Args:
      name: The test's.
      reference: "jax" or "tensorflow".
      script: The Python file.
      args: Its arguments.
      data: What else it needs.
      env_inherit: Further variables that it reads.
      wheel: Whether it runs outside the checkout, where the wheel is installed.
      **kwargs: For `sh_test`.
    """
    command = ["//tests/integration:with_%s.sh" % reference, script]
    if wheel:
        command = ["//tests/integration/python:with_wheel.sh", "//python:wheel"] + command
    native.sh_test(
        name = name,
        srcs = command[:1],
        args = ["$(rootpath %s)" % file for file in command[1:]] + args,
        data = command[1:] + data + ["@hlopipe_%s//:environment" % reference],
        env_inherit = env_inherit + [_VARIABLES[reference]],
        **kwargs
    )
