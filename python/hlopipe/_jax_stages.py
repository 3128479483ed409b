"""Takes the program out of JAX's objects and MLIR's. They are told by their attributes, so neither is imported."""

from typing import Any

from hlopipe._library import Error, Options


def unwrap(program: Any, platform: str | None, options: Options) -> Any:
    """The bytes of a Traced, Lowered, Compiled or Exported, of an MLIR module or of XLA's. Anything else as it is."""
    if hasattr(program, "mlir_module_serialized"):
        options.set("platform", _platform_index(program.platforms, platform))
        return program.mlir_module_serialized
    options.set("platform", platform)
    if hasattr(program, "jaxpr") and hasattr(program, "lower"):
        program = program.lower()
    if hasattr(program, "compiler_ir"):
        program = program.compiler_ir("stablehlo")
    elif hasattr(program, "runtime_executable"):
        options.set("in-place", True)  # XLA has inserted its copies.
        (program,) = program.runtime_executable().hlo_modules()
    if hasattr(program, "operation"):
        return program.operation.get_asm(binary=True, enable_debug_info=True)
    if hasattr(program, "as_serialized_hlo_module_proto"):
        return program.as_serialized_hlo_module_proto()
    return program


def _platform_index(platforms: tuple[str, ...], wanted: str | None) -> str | None:
    """The library would choose alike from `Exported.serialize()`, but that needs the package flatbuffers."""
    name = wanted.lower() if wanted else "cpu" if "cpu" in platforms else platforms[0]
    if name not in platforms:
        raise Error(f"it was exported for {', '.join(platforms)}, and not for the platform {wanted!r}")
    return str(platforms.index(name)) if len(platforms) > 1 else None
