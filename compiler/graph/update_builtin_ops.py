"""Rewrites builtin_ops.inc from the registry of the installed TensorFlow.

    python compiler/graph/update_builtin_ops.py [OP ...]

The ops of the table are refreshed, and those named are added. op_spec.h describes the form.
"""

import importlib
import json
import pathlib
import re
import struct
import sys
from typing import Any

TABLE = pathlib.Path(__file__).with_name("builtin_ops.inc")
HEADER = "// The signatures of the built-in ops. To add one, run update_builtin_ops.py with its name.\n"

TYPE_GROUPS = {
    "floats": {"half", "bfloat16", "float", "double"},
    "complexes": {"complex64", "complex128"},
    "integers": {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"},
    "quantized": {"qint8", "qint16", "qint32", "quint8", "quint16"},
}
FLAGS = ["is_stateful", "is_commutative", "is_aggregate", "allows_uninitialized_input", "is_distributed_communication"]
# Attributes that later releases of TensorFlow have, and that the models of today's tools set.
LATER_ATTRIBUTES = {"XlaCallModule": ["use_shardy_partitioner: bool = false"]}
FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b", "type": "type", "shape": "shape", "func": "func"}


def type_name(number: int) -> str:
    name: str = importlib.import_module("tensorflow.core.framework.types_pb2").DataType.Name(number)
    return name.removeprefix("DT_").lower()


def shortest_float(value: float) -> str:
    texts = (f"{value:.{digits}g}" for digits in range(1, 10))
    return next(text for text in texts if struct.pack("f", float(text)) == struct.pack("f", value))


def scalar(kind: str, value: Any) -> str:
    match kind:
        case "string":
            return json.dumps(value.decode("ascii"))
        case "float":
            return shortest_float(value)
        case "type":
            return type_name(value)
        case "shape":
            return "?" if value.unknown_rank else str([dim.size for dim in value.dim])
        case "func":
            return json.dumps(value.name)
    return json.dumps(value)


def allowed_values(kind: str, values: Any) -> str:
    names = list(dict.fromkeys(scalar(kind, value) for value in getattr(values, FIELDS[kind])))
    groups = [group for group, members in TYPE_GROUPS.items() if members <= set(names)]
    others = [name for name in names if not any(name in TYPE_GROUPS[group] for group in groups)]
    return "{" + ", ".join(groups + others) + "}"


def attribute(attr: Any) -> str:
    kind = attr.type.removeprefix("list(").removesuffix(")")
    text = f"{attr.name}: {attr.type}"
    if attr.HasField("allowed_values"):
        text += allowed_values(kind, attr.allowed_values.list)
    if attr.has_minimum:
        text += f" >= {attr.minimum}"
    if not attr.HasField("default_value"):
        return text
    if kind == attr.type:
        return f"{text} = {scalar(kind, getattr(attr.default_value, FIELDS[kind]))}"
    elements = getattr(attr.default_value.list, FIELDS[kind])
    return f"{text} = [{', '.join(scalar(kind, element) for element in elements)}]"


def argument(arg: Any) -> str:
    reference = "ref " if arg.is_ref else ""
    length = f"{arg.number_attr} * " if arg.number_attr else ""
    return f"{arg.name}: {reference}{length}{arg.type_attr or arg.type_list_attr or type_name(arg.type)}"


def spec(op: Any) -> str:
    parts = [f"{op.name}({', '.join(map(argument, op.input_arg))})"]
    if op.output_arg:
        parts.append(f"-> ({', '.join(map(argument, op.output_arg))})")
    if op.attr:
        attributes = dict.fromkeys([*map(attribute, op.attr), *LATER_ATTRIBUTES.get(op.name, [])])
        parts.append(f"[{', '.join(attributes)}]")
    return " ".join(parts + [flag.removeprefix("is_") for flag in FLAGS if getattr(op, flag)])


def main() -> None:
    registry = importlib.import_module("tensorflow.python.framework.op_def_registry")
    names = sorted({*re.findall(r'^R"op\((\w+)', TABLE.read_text(), re.MULTILINE), *sys.argv[1:]})
    if unknown := [name for name in names if registry.get(name) is None]:
        sys.exit(f"TensorFlow has no op named {', '.join(unknown)}")
    TABLE.write_text(HEADER + "".join(f'R"op({spec(registry.get(name))})op",\n' for name in names))


if __name__ == "__main__":
    main()
