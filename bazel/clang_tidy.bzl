"""Runs clang-tidy as one Bazel action per source file, so that results are cached."""

load(":precompiled_header.bzl", "TidyHeaderInfo")

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target or target.label.workspace_name:
        return []
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [target[CcInfo].compilation_context] + [
            dep[CcInfo].compilation_context
            for dep in getattr(ctx.rule.attr, "implementation_deps", [])
        ],
    )
    headers = ctx.attr._test_headers if ctx.rule.attr.testonly else ctx.attr._library_headers
    header = (ctx.attr._mlir_headers if "mlir" in ctx.rule.attr.tags else headers)[TidyHeaderInfo]
    flags = header.flags + ["-include-pch", header.file]
    if "-fexceptions" in getattr(ctx.rule.attr, "copts", []):
        flags = header.flags + ["-fexceptions"]
    reports = []
    for source in getattr(ctx.rule.files, "srcs", []):
        if not source.is_source or source.extension != "cc":
            continue
        report = ctx.actions.declare_file("%s.tidy/%s.ok" % (target.label.name, source.short_path))
        args = ctx.actions.args()
        args.add_all([report, ctx.var["lint_prefix"] + "/bin/clang-tidy"])
        args.add_all(["--quiet", "--config-file", ctx.file._config, source, "--"])
        args.add_all(flags)
        args.add_all(context.quote_includes, before_each = "-iquote")
        args.add_all(depset(transitive = [context.defines, context.local_defines]), format_each = "-D%s")
        ctx.actions.run_shell(
            inputs = depset([source, ctx.file._config, header.file], transitive = [context.headers]),
            outputs = [report],
            command = '"${@:2}" >"$1" 2>&1 || { cat "$1"; exit 1; }',
            arguments = [args],
            mnemonic = "ClangTidy",
            progress_message = "Linting %s" % source.short_path,
            use_default_shell_env = True,
        )
        reports.append(report)
    return [OutputGroupInfo(clang_tidy = depset(reports))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
        "_library_headers": attr.label(default = "//bazel:library_headers"),
        "_mlir_headers": attr.label(default = "//bazel:mlir_headers"),
        "_test_headers": attr.label(default = "//bazel:test_headers"),
    },
)
