"""Rules that package what Bazel has built already."""

def _objects_of(targets):
    return [
        object
        for target in targets
        for linker_input in target[CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
        for object in library.pic_objects
    ]

def _objects_impl(ctx):
    excluded = {object: True for object in _objects_of(ctx.attr.without)}
    return [DefaultInfo(files = depset([object for object in _objects_of(ctx.attr.deps) if object not in excluded]))]

objects = rule(
    implementation = _objects_impl,
    doc = "The object files of libraries and of all that they depend on.",
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "without": attr.label_list(providers = [CcInfo], doc = "Libraries whose objects are left out."),
    },
)

def _archive_impl(ctx):
    output = ctx.actions.declare_file(ctx.attr.basename + ".tar.gz")
    args = ctx.actions.args()
    args.add_all(["-B", ctx.file._script, "--prefix", ctx.var["prefix"], "--output", output])
    args.add("--compression", ctx.attr.compression)
    args.add_all("--tools", ctx.files.tools)
    args.add_all("--libraries", ctx.files.libraries)
    args.add_all("--headers", ctx.files.headers)
    args.add_all("--graph-headers", ctx.files.graph_headers)
    args.add("--generated-folder", ctx.bin_dir.path)
    args.add("--c-header", ctx.file.c_header)
    args.add_all("--package-files", ctx.files.package_files)
    ctx.actions.run(
        executable = ctx.var["prefix"] + "/bin/python",
        arguments = [args],
        inputs = ctx.files.tools + ctx.files.libraries + ctx.files.headers + ctx.files.graph_headers +
                 ctx.files.package_files + [ctx.file.c_header, ctx.file._script, ctx.file._version] + ctx.files._bundler,
        outputs = [output],
        # It would fill the disk cache, and it reads licences that are not among its inputs.
        execution_requirements = {"no-cache": "1"},
        mnemonic = "Archive",
        progress_message = "Packing %{output}",
    )
    return [DefaultInfo(files = depset([output]))]

archive = rule(
    implementation = _archive_impl,
    doc = "A relocatable BASENAME.tar.gz. archive.py describes its layout.",
    attrs = {
        "basename": attr.string(mandatory = True),
        "c_header": attr.label(allow_single_file = True, mandatory = True),
        "compression": attr.int(default = 6, doc = "gzip's level."),
        "graph_headers": attr.label_list(allow_files = True, doc = "Those that need protobuf."),
        "headers": attr.label_list(allow_files = True),
        "libraries": attr.label_list(allow_files = True),
        "package_files": attr.label_list(allow_files = [".cmake", ".lds", ".pc"]),
        "tools": attr.label_list(allow_files = True),
        "_bundler": attr.label(default = "//packaging:bundler"),
        "_script": attr.label(default = "//packaging:archive.py", allow_single_file = True),
        "_version": attr.label(default = "//:VERSION", allow_single_file = True),
    },
)
