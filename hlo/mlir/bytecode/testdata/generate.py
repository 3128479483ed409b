"""Writes the binary files of this directory from its texts. It needs jax and flatbuffers."""

import io
import pathlib

import jax
from jax._src.interpreters import mlir
from jax._src.lib.mlir import ir
from jax._src.lib.mlir.dialects import hlo, mhlo

HERE = pathlib.Path(__file__).parent
# The versions of MLIR's container, and those of StableHLO, for each text.
VERSIONS = {
    "first_version": ([0, 2, 5, 6], ["0.9.0", "0.10.0", "0.12.0", "0.14.0", "1.0.0", "1.17.0"]),
    "quantized": ([6], ["1.17.0"]),
    "sharded": ([6], ["1.17.0"]),
    "unversioned": ([5, 6], []),
}

for name, (containers, releases) in VERSIONS.items():
    text = (HERE / f"{name}.mlir").read_text()
    with mlir.make_ir_context() as context:
        context.allow_unregistered_dialects = True
        mhlo.register_mhlo_dialect(context)
        # Python can load the quant dialect only by way of an artifact.
        hlo.deserialize_portable_artifact(context, hlo.serialize_portable_artifact_str("module {}", "1.0.0"))
        for version in containers:
            out = io.BytesIO()
            ir.Module.parse(text).operation.write_bytecode(out, desired_version=version)
            (HERE / f"{name}.{version}.mlirbc").write_bytes(out.getvalue())
        for release in releases:
            artifact = hlo.serialize_portable_artifact(ir.Module.parse(text), release, allow_other_dialects=True)
            (HERE / f"{name}.{release}.mlirbc").write_bytes(artifact)


def scale(x: jax.Array, unused: jax.Array, y: jax.Array) -> jax.Array:
    return x * y


jax.config.update("jax_traceback_in_locations_limit", 0)  # Keeps this file's path out.
matrix = jax.ShapeDtypeStruct(jax.export.symbolic_shape("2*b, 3"), "float32")
exported = jax.export.export(jax.jit(scale), platforms=["cpu", "tpu"])(matrix, jax.ShapeDtypeStruct((), "int8"), matrix)
(HERE / "scale.exported").write_bytes(exported.serialize())
(HERE / "scale_static.exported").write_bytes(jax.export.export(jax.jit(scale))(1.0, 2.0, 3.0).serialize())
