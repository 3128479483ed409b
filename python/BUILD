load(":rules.bzl", "libraries", "wheel")

package(default_visibility = ["//:tools_layer"])

WHEEL_FILES = [
    "wheels.py",
    "//:LICENSE",
    "//:VERSION",
]

libraries(
    name = "libraries",
    library = "//compiler/api/c:libhlopipe.so",
)

wheel(
    name = "wheel",
    srcs = glob(["hlopipe/*.py"]) + WHEEL_FILES + [
        "hlopipe/py.typed",
        "//:pyproject.toml",
    ],
    libraries = ":libraries",
    setup = "//:setup.py",
)

libraries(
    name = "plugin_libraries",
    library = "//compiler/cpu/plugin:libhlopipe_pjrt_cpu.so",
    linked = [
        "lib/libLLVMCore.a",
        "lib/libMLIRIR.a",
    ],
    # jaxlib and NumPy may bring builds of these that have other threads.
    private = [
        "libdnnl.so.3",
        "libopenblas.so.0",
    ],
)

wheel(
    name = "plugin_wheel",
    srcs = WHEEL_FILES + [
        "plugin/jax_plugins/hlopipe_pjrt/__init__.py",
        "plugin/pyproject.toml",
    ],
    libraries = ":plugin_libraries",
    setup = "plugin/setup.py",
)

filegroup(
    name = "wheels",
    srcs = [
        ":plugin_wheel",
        ":wheel",
    ],
)
