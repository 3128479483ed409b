load(":rules.bzl", "archive", "objects")

package(default_visibility = ["//tests:__subpackages__"])

filegroup(
    name = "bundler",
    srcs = [
        "bundle.py",
        "licenses.py",
        "packages.py",
        "//:LICENSE",
        "//third_party/dagre",
    ],
    visibility = ["//:__subpackages__"],
)

objects(
    name = "cxx_objects",
    deps = [
        "//:hlo_opt",
        "//:hlo_run",
    ],
)

# From `deps` alone the linker would take nothing, since nothing calls it.
cc_binary(
    name = "libhlopipe_cxx.so",
    srcs = [":cxx_objects"],
    additional_linker_inputs = ["cxx_exports.lds"],
    linkopts = [
        "-Wl,--version-script=$(location cxx_exports.lds)",
        "-Wl,-soname,libhlopipe_cxx.so",
        "-Wl,-Bsymbolic-functions",
        "-Wl,--no-undefined",
    ],
    linkshared = True,
    deps = [
        "//:hlo_opt",
        "//:hlo_run",
    ],
)

objects(
    name = "graph_objects",
    deps = [
        "//:graph",
        "//:hlo_opt",
        "//:hlo_run",
    ],
)

# The graph headers have protobuf's types in them, so their user and the lowering must share one protobuf, and
# libhlopipe_cxx.so hides its own. This is all of that library again, with the graphs, on the shared libprotobuf.
# It stands first on a program's link line, and takes the other's place.
cc_binary(
    name = "libhlopipe_graph.so",
    srcs = [":graph_objects"],
    additional_linker_inputs = ["cxx_exports.lds"],
    linkopts = [
        "-Wl,--version-script=$(location cxx_exports.lds)",
        "-Wl,-soname,libhlopipe_graph.so",
        "-Wl,-Bsymbolic-functions",
        "-Wl,--no-undefined",
        "-lprotobuf",
        "-lutf8_validity",
    ],
    linkshared = True,
    # Not //:graph, which would bring the static protobuf.
    deps = [
        "@com_googlesource_code_re2//:re2",
        "@miniz",
        "@snappy",
        "@zlib",
    ],
)

objects(
    name = "testing_objects",
    testonly = True,
    without = [
        "//:hlo_opt",
        "//:hlo_run",
    ],
    deps = ["//:testing"],
)

genrule(
    name = "testing_library",
    testonly = True,
    srcs = [":testing_objects"],
    outs = ["libhlopipe_testing.a"],
    cmd = "llvm-ar qcsD $@ $(SRCS)",
)

objects(
    name = "pjrt_objects",
    without = ["//:hlo_opt"],
    deps = ["//:pjrt"],
)

# Static, so that each plugin has its own MakeBackend and its own handlers.
genrule(
    name = "pjrt_library",
    srcs = [":pjrt_objects"],
    outs = ["libhlopipe_pjrt.a"],
    cmd = "llvm-ar qcsD $@ $(SRCS)",
)

HEADERS = [
    "//:public_headers",
    "//:testing_headers",
]

LIBRARIES = [
    ":libhlopipe_cxx.so",
    ":libhlopipe_graph.so",
    ":libhlopipe_pjrt.a",
    ":libhlopipe_testing.a",
    "//compiler/api/c:libhlopipe.so",
]

PACKAGE_FILES = [
    "hlopipe-config.cmake",
    "hlopipe-config-version.cmake",
    "hlopipe.pc",
    "hlopipe-cxx.pc",
    "hlopipe-graph.pc",
    "hlopipe-pjrt.pc",
    "hlopipe-testing.pc",
    "//compiler/pjrt:hlopipe-pjrt.lds",
]

TOOLS = [
    "//tools:graph-edit",
    "//tools:hlo-opt",
]

# All that does not need LLVM.
archive(
    name = "small_archive",
    testonly = True,
    basename = "hlopipe-small",
    c_header = "//compiler/api/c:hlopipe.h",
    graph_headers = ["//:graph_headers"],
    headers = HEADERS,
    libraries = LIBRARIES,
    package_files = PACKAGE_FILES,
    tools = TOOLS,
)

archive(
    name = "archive",
    testonly = True,
    basename = "hlopipe",
    c_header = "//compiler/api/c:hlopipe.h",
    compression = 1,
    graph_headers = ["//:graph_headers"],
    headers = HEADERS,
    libraries = LIBRARIES + [
        "//compiler/cpu/plugin:libhlopipe_pjrt_cpu.so",
        "//compiler/cpu/runtime:libhlopipe_cpu_runtime.so",
    ],
    package_files = PACKAGE_FILES + ["hlopipe-cpu-runtime.pc"],
    tools = TOOLS + [
        "//tools:hlo-run",
        "//tools:hlo-translate",
    ],
)
