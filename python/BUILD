load(":rules.bzl", "libraries", "wheel")

package(default_visibility = ["//:tools_layer"])

libraries(
    name = "libraries",
    library = "//compiler/api/c:libhlopipe.so",
)

wheel(
    name = "wheel",
    srcs = glob(["hlopipe/*.py"]) + [
        "hlopipe/py.typed",
        "//:LICENSE",
        "//:VERSION",
        "//:pyproject.toml",
    ],
    libraries = ":libraries",
    setup = "//:setup.py",
)
