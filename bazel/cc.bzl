"""The C++ rules of this project.

Parsing the headers of the standard library, abseil and protobuf takes four seconds a file, and most files need less
than one for the rest. These rules therefore use precompiled headers, except in a workspace that has its own copies
of those libraries.
"""

# Test bodies gain nothing from the optimizer but compile time.
TEST_COPTS = ["-O0", "-U_FORTIFY_SOURCE"]

def _with_precompiled_header(name, copts):
    header = Label("//bazel:" + name)
    enabled = Label("@hlopipe_settings//:use_precompiled_headers")
    return {
        "additional_compiler_inputs": select({enabled: [header], "//conditions:default": []}),
        "copts": copts + select({enabled: ["-include-pch", "$(location %s)" % header], "//conditions:default": []}),
    }

def hlopipe_cc_library(name, copts = [], testonly = False, tags = [], **kwargs):
    """A `cc_library`. One that is `testonly` has googletest's headers precompiled too, and one tagged `mlir` MLIR's."""
    header = "mlir_headers" if "mlir" in tags else "test_support_headers" if testonly else "library_headers"
    native.cc_library(name = name, testonly = testonly, tags = tags, **(_with_precompiled_header(header, copts) | kwargs))

def _program(rule, name, srcs, deps, compile_arguments, **kwargs):
    # Only `cc_library` takes further inputs for the compiler.
    native.cc_library(
        name = name + "_sources",
        srcs = srcs,
        deps = deps,
        alwayslink = True,
        testonly = kwargs.get("testonly"),
        tags = kwargs.get("tags"),
        visibility = ["//visibility:private"],
        **compile_arguments
    )
    rule(name = name, deps = [name + "_sources"], **kwargs)

def hlopipe_cc_binary(name, srcs, deps = [], copts = [], **kwargs):
    """A `cc_binary`."""
    _program(native.cc_binary, name, srcs, deps, _with_precompiled_header("library_headers", copts), **kwargs)

def hlopipe_cc_test(name, srcs, deps = [], size = "medium", **kwargs):
    """A `cc_test` with googletest's `main`. A package has one, since linking is slow."""
    deps = deps + [Label("//hlo/base:status_testing"), "@com_google_googletest//:gtest_main"]
    compile_arguments = _with_precompiled_header("test_headers", TEST_COPTS)
    _program(native.cc_test, name, srcs, deps, compile_arguments, size = size, testonly = True, **kwargs)
