"""Turns a TensorFlow function into a graph that stands alone.

TensorFlow's own way to freeze a function inlines its calls, and drops their frontend attributes.
"""

import collections
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import handle_data_util

from hlopipe._tf_tables import make_table, table_types


def to_graph(function: Any, owner: Any = None) -> tuple[Any, list[str], list[str]]:
    """A GraphDef that holds the present values of what the function captures, its input nodes and what to fetch.

    A variable without a name of its own is called after the attributes that lead to it from `owner`.
    """
    if not hasattr(function, "captured_inputs"):
        if function.input_signature is None and function.function_type.parameters:
            raise TypeError("this tf.function has no input_signature; lower its get_concrete_function(...)")
        function = function.get_concrete_function()
    graph_def = function.graph.as_graph_def()
    nodes = {node.name: node for node in graph_def.node}
    arguments = function.inputs[: len(function.inputs) - len(function.captured_inputs)]
    for argument in arguments:
        if argument.dtype == tf.resource:
            contents = _contents(handle_data_util.get_resource_handle_data(argument), argument.op.name)
            _make_variable(nodes[argument.op.name], contents.dtype, contents.shape)
    paths = {} if owner is None else _paths_of_nameless(owner)
    for placeholder, captured in zip(function.inputs[len(arguments) :], function.captured_inputs, strict=True):
        node = nodes[placeholder.op.name]
        if captured.dtype != tf.resource:
            _make_constant(node, captured)
        elif not _is_variable(getattr(captured, "_handle_data", None)) and (types := table_types(graph_def, node.name)):
            make_table(graph_def, node, captured, types)
        else:
            _make_captured_variable(node, captured, paths.get(id(captured)))
    if _is_compiled(function):
        for node in nodes.values():
            node.attr["_hlopipe_compiled"].b = True
    fetches = [tensor.name for tensor in function.outputs]
    if effects := [f"^{op.name}" for op in function.graph.control_outputs]:
        name = function.graph.unique_name("effects", mark_as_used=False)
        fetches.append(graph_def.node.add(name=name, op="NoOp", input=sorted(effects)).name)
    return graph_def, [argument.op.name for argument in arguments], fetches


def _is_compiled(function: Any) -> bool:
    """The mark of `jit_compile=True` is not in the function's graph."""
    mark = function.function_def.attr.get("_XlaMustCompile")
    return mark is not None and bool(mark.b)


def _paths_of_nameless(root: Any) -> dict[int, str]:
    """By the id of its handle, the shortest path to each variable that has no name, or the name of another."""
    variables = {}
    captured: set[int] = set()
    seen, pending = {id(root)}, [(root, "")]
    for parent, prefix in pending:
        for name, child in tf.train.TrackableView.children(parent).items():
            if id(child) in seen:
                continue
            seen.add(id(child))
            pending.append((child, f"{prefix}{name}/"))
            if isinstance(child, tf.Variable):
                variables[prefix + name] = child.handle
            for trace in getattr(child, "concrete_functions", [child]):
                captured.update(map(id, getattr(trace, "captured_inputs", [])))
    # Keras exports an idle copy of each variable.
    bearers = collections.Counter(_name_of(handle) for handle in variables.values() if id(handle) in captured)
    return {
        id(handle): path
        for path, handle in variables.items()
        if _name_of(handle) == "Variable" or bearers[_name_of(handle)] > 1
    }


def _name_of(handle: Any) -> str:
    return getattr(handle, "_name", "").removesuffix(":0")


def _is_variable(handle_data: Any) -> bool:
    return handle_data is not None and len(handle_data.shape_and_type) == 1


def _contents(handle_data: Any, name: str) -> Any:
    if not _is_variable(handle_data):
        raise TypeError(f"the function takes the resource {name}, which is no variable, and no table to look up in")
    return handle_data.shape_and_type[0]


def _make_constant(node: Any, value: Any) -> None:
    node.op = "Const"
    node.attr.pop("shape", None)
    node.attr["dtype"].type = value.dtype.as_datatype_enum
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value.numpy(), value.dtype))


def _make_variable(placeholder: Any, dtype: int, shape: Any) -> None:
    placeholder.op = "VarHandleOp"
    placeholder.ClearField("attr")
    placeholder.attr["dtype"].type = dtype
    placeholder.attr["shape"].shape.CopyFrom(shape)


def _make_captured_variable(placeholder: Any, handle: Any, path: str | None) -> None:
    dtype = _contents(getattr(handle, "_handle_data", None), placeholder.name).dtype
    value = tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype)
    _make_variable(placeholder, dtype, value.shape.as_proto())
    placeholder.attr["_hlopipe_value"].tensor.CopyFrom(tf.make_tensor_proto(value.numpy(), value.dtype))
    placeholder.attr["_hlopipe_name"].s = (path or _name_of(handle)).encode()
