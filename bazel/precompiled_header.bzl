"""Precompiles third-party headers, once for the compiler and once for clang-tidy."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

TidyHeaderInfo = provider(
    doc = "How clang-tidy, which is another version of clang, parses a source file.",
    fields = {"file": "Its precompiled header.", "flags": "The flags that the header was made with."},
)

def _precompile(ctx, prefix, compiler, flags, output):
    # With one of abseil's headers as the main file the result names no path in the workspace, so checkouts can share it.
    args = ctx.actions.args()
    args.add_all(flags)
    args.add_all(["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"])
    args.add_all(ctx.attr.headers, before_each = "-include")
    args.add_all(["-c", "-x", "c++-header", prefix + "/include/absl/base/config.h", "-o", output])
    ctx.actions.run(
        outputs = [output],
        executable = compiler,
        arguments = [args],
        mnemonic = "PrecompileHeaders",
        progress_message = "Precompiling %{output}",
        use_default_shell_env = True,
    )

def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
        use_pic = True,
    )
    action = {"action_name": "c++-compile", "feature_configuration": features}
    header = ctx.actions.declare_file(ctx.label.name + ".pch")
    flags = cc_common.get_memory_inefficient_command_line(variables = variables, **action)
    compiler = cc_common.get_tool_for_action(**action)
    prefix = compiler.rpartition("/bin/")[0]
    _precompile(ctx, prefix, compiler, flags, header)
    if "lint_prefix" not in ctx.var:
        return [DefaultInfo(files = depset([header]))]

    tidy_header = ctx.actions.declare_file(ctx.label.name + ".tidy.pch")
    tidy_flags = ["-std=c++20", "-fno-exceptions", "-DNDEBUG", "-isystem", prefix + "/include"]

    # For every file clang-tidy walks all that the header holds, and none of that is ours to check.
    _precompile(ctx, prefix, ctx.var["lint_prefix"] + "/bin/clang", tidy_flags + ["-Xclang", "-skip-function-bodies"], tidy_header)
    return [DefaultInfo(files = depset([header])), TidyHeaderInfo(file = tidy_header, flags = tidy_flags)]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    attrs = {
        "copts": attr.string_list(doc = "Flags that its users are compiled with, too."),
        "headers": attr.string_list(doc = "Include paths of system headers."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
