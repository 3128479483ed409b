exports_files([
    ".clang-tidy",
    "LICENSE",
    "README.md",
])

# Dependencies point one way: tools -> compiler -> passes -> hlo. Each group
# holds a layer and everything that may depend on it.
package_group(
    name = "tools_layer",
    packages = [
        "//docs/...",
        "//examples/...",
        "//packaging/...",
        "//tests/...",
        "//tools/...",
    ],
)

package_group(
    name = "compiler_layer",
    includes = [":tools_layer"],
    packages = ["//compiler/..."],
)

package_group(
    name = "passes_layer",
    includes = [":compiler_layer"],
    packages = ["//passes/..."],
)

package_group(
    name = "hlo_layer",
    includes = [":passes_layer"],
    packages = ["//hlo/..."],
)
