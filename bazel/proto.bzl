"""Compiles `.proto` files to C++."""

load(":cc.bzl", "hlopipe_cc_library")

def hlopipe_proto_library(name, srcs, deps = [], **kwargs):
    """A C++ library of generated messages.

    Args:
      name: The name of the `cc_library`.
      srcs: `.proto` files of this package.
      deps: The `hlopipe_proto_library` targets that they import, as `//package:name`.
      **kwargs: Passed to the `cc_library`.
    """
    headers = [src.replace(".proto", ".pb.h") for src in srcs]
    sources = [src.replace(".proto", ".pb.cc") for src in srcs]

    # In a workspace that embeds hlopipe, sources and outputs lie under external/.
    root = Label("//:BUILD").workspace_root or "."
    native.filegroup(
        name = name + "_files",
        srcs = srcs + [dep + "_files" for dep in deps],
        visibility = kwargs.get("visibility"),
    )
    native.genrule(
        name = name + "_generate",
        srcs = [name + "_files"],
        outs = headers + sources,
        cmd = "$(location @com_google_protobuf//:protoc) --proto_path=%s --cpp_out=$(GENDIR)/%s " % (root, root) +
              " ".join(["/".join([root, native.package_name(), src]) for src in srcs]),
        tools = ["@com_google_protobuf//:protoc"],
    )
    hlopipe_cc_library(
        name = name,
        srcs = sources,
        hdrs = headers,
        copts = ["-w"],
        deps = deps + ["@com_google_protobuf//:protobuf"],
        **kwargs
    )
