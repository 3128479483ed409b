"""Builds the parts of the Python package."""

def _python(ctx, outputs, inputs, arguments, **env):
    ctx.actions.run(
        executable = ctx.var["prefix"] + "/bin/python",
        arguments = ["-B"] + arguments,
        inputs = inputs,
        outputs = outputs,
        env = env,
        mnemonic = "PythonPackage",
        progress_message = "Making %{output}",
    )

def _libraries_impl(ctx):
    folder = ctx.actions.declare_directory(ctx.label.name)
    script, library, bundler = ctx.file._script, ctx.file.library, ctx.files._bundler
    arguments = [script.path, ctx.var["prefix"], library.path, folder.path]
    arguments += ["--private"] + ctx.attr.private + ["--linked"] + ctx.attr.linked
    _python(ctx, [folder], [script, library] + bundler, arguments, PYTHONPATH = bundler[0].dirname)
    return [DefaultInfo(files = depset([folder]))]

libraries = rule(
    implementation = _libraries_impl,
    doc = "A folder with the library and what it needs of the environment.",
    attrs = {
        "library": attr.label(allow_single_file = True, mandatory = True),
        "linked": attr.string_list(doc = "A file of each further package of the environment that is linked statically."),
        "private": attr.string_list(doc = "Libraries of which a process may have another build under the same name."),
        "_bundler": attr.label(default = "//packaging:bundler"),
        "_script": attr.label(default = "//python:make_libraries.py", allow_single_file = True),
    },
)

def _wheel_impl(ctx):
    folder = ctx.actions.declare_directory(ctx.label.name)

    # setuptools reads the pyproject.toml of the working directory.
    setup = ctx.file.setup
    root = "../" * setup.path.count("/")
    launcher = "import os, runpy, sys; os.chdir(%r); sys.argv[0] = 'setup.py'; runpy.run_path('setup.py')" % (setup.dirname or ".")
    arguments = ["-c", launcher, "--quiet", "bdist_wheel", "--dist-dir", root + folder.path, "--libraries", root + ctx.file.libraries.path]
    _python(ctx, [folder], [ctx.file.setup, ctx.file.libraries] + ctx.files.srcs, arguments)
    return [DefaultInfo(files = depset([folder]))]

wheel = rule(
    implementation = _wheel_impl,
    doc = "A folder with the wheel that setup.py makes.",
    attrs = {
        "libraries": attr.label(allow_single_file = True, mandatory = True),
        "setup": attr.label(allow_single_file = True, mandatory = True),
        "srcs": attr.label_list(allow_files = True),
    },
)
