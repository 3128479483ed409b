"""Runs hlo-opt at build time, and builds plugins.

    load("@hlopipe//:defs.bzl", "hlopipe_lower")

    hlopipe_lower(
        name = "model",  # Makes model.hlo.
        graph = "model.pb",
        feeds = ["image:1x224x224x3"],
        fetches = ["logits"],
    )
"""

def _input_path(ctx):
    files = ctx.files.graph
    for file in files:
        if file.basename in ["saved_model.pb", "saved_model.pbtxt"]:
            return file.dirname
    if len(files) != 1:
        fail("graph must be one file or the files of a SavedModel, but %s has %d" % (ctx.attr.graph.label, len(files)))
    return files[0].path

def _hlopipe_lower_impl(ctx):
    output = ctx.outputs.out or ctx.actions.declare_file("%s.%s" % (ctx.label.name, ctx.attr.emit))
    args = ctx.actions.args()
    args.add(_input_path(ctx))
    args.add_all(ctx.files.config, format_each = "--config=%s")
    args.add_all(ctx.attr.feeds, format_each = "--feed=%s")
    args.add_all(ctx.attr.fetches, format_each = "--fetch=%s")
    args.add_joined(ctx.attr.passes or ["none"], join_with = ",", format_joined = "--passes=%s")
    args.add_joined(["%s=%s" % item for item in ctx.attr.policies.items()], join_with = ",", format_joined = "--attr-policy=%s")
    args.add(ctx.attr.emit, format = "--emit=%s")
    args.add_all(ctx.attr.flags)
    args.add("-o", output)
    ctx.actions.run(
        executable = ctx.executable.tool,
        arguments = [args],
        inputs = ctx.files.graph + ctx.files.config,
        outputs = [output],
        mnemonic = "HlopipeLower",
        progress_message = "Lowering %{label}",
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

hlopipe_lower = rule(
    implementation = _hlopipe_lower_impl,
    doc = "Lowers a TensorFlow graph, or reads HLO, and optimizes it.",
    attrs = {
        "config": attr.label(allow_single_file = True, doc = "A tf2xla Config, in place of `feeds` and `fetches`."),
        "emit": attr.string(default = "hlo", values = ["hlo", "pb", "pbtxt", "dot", "html"], doc = "The output's format."),
        "feeds": attr.string_list(doc = "Values of `--feed`."),
        "fetches": attr.string_list(doc = "Values of `--fetch`."),
        "flags": attr.string_list(doc = "Further flags of hlo-opt."),
        "graph": attr.label(mandatory = True, allow_files = True, doc = "A file, or a filegroup of a SavedModel's files."),
        "out": attr.output(doc = "The output, if not NAME.EMIT."),
        "passes": attr.string_list(default = ["default"], doc = "The pipeline, which may be empty."),
        "policies": attr.string_dict(doc = "The policy of each attribute key."),
        # In the configuration for tools, all of hlopipe would be compiled a second time.
        "tool": attr.label(
            default = "//tools:hlo-opt",
            executable = True,
            allow_files = True,
            cfg = "target",
            doc = "An hlo-opt, such as one with a backend's passes and kernels.",
        ),
    },
)

def hlopipe_pjrt_plugin(name, srcs = [], deps = [], linkopts = [], **kwargs):
    """A shared library that exports `GetPjrtApi` and nothing else; see docs/plugins.md.

    Args:
      name: That of the file, such as "libchip.so".
      srcs: Sources, of which one defines `hlopipe::pjrt::MakeBackend`.
      deps: What they need beside the kit.
      linkopts: Further flags of the linker.
      **kwargs: For `cc_binary`.
    """
    exports = Label("//compiler/pjrt:hlopipe-pjrt.lds")
    native.cc_binary(
        name = name,
        srcs = srcs,
        deps = deps + [Label("//:pjrt")],
        additional_linker_inputs = [exports],
        linkopts = ["-Wl,--version-script=$(location %s)" % exports, "-Wl,--no-undefined"] + linkopts,
        linkshared = True,
        **kwargs
    )
