"""Turns a TensorFlow function into a graph that stands alone.

TensorFlow's own way to freeze a function inlines its calls, and drops their frontend attributes.
"""

from typing import Any

import tensorflow as tf
from tensorflow.python.ops import handle_data_util


def to_graph(function: Any, owner: Any = None) -> tuple[Any, list[str], list[str]]:
    """A GraphDef that holds the present values of what the function captures, its input nodes and what to fetch.

    A variable without a name is called after the attributes that lead to it from `owner`.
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
    paths = {} if owner is None else _attribute_paths(owner)
    for placeholder, captured in zip(function.inputs[len(arguments) :], function.captured_inputs, strict=True):
        node = nodes[placeholder.op.name]
        if captured.dtype == tf.resource:
            _make_captured_variable(node, captured, paths.get(id(captured)))
        else:
            _make_constant(node, captured)
    fetches = [tensor.name for tensor in function.outputs]
    if effects := [f"^{op.name}" for op in function.graph.control_outputs]:
        name = function.graph.unique_name("effects", mark_as_used=False)
        fetches.append(graph_def.node.add(name=name, op="NoOp", input=sorted(effects)).name)
    return graph_def, [argument.op.name for argument in arguments], fetches


def _attribute_paths(root: Any) -> dict[int, str]:
    """By the id of its handle, the shortest path to each variable."""
    paths, seen, pending = {}, {id(root)}, [(root, "")]
    for parent, prefix in pending:
        for name, child in tf.train.TrackableView.children(parent).items():
            if id(child) in seen:
                continue
            seen.add(id(child))
            pending.append((child, f"{prefix}{name}/"))
            if isinstance(child, tf.Variable):
                paths[id(child.handle)] = prefix + name
    return paths


def _contents(handle_data: Any, name: str) -> Any:
    if handle_data is None or len(handle_data.shape_and_type) != 1:
        raise TypeError(f"the function takes the resource {name}, which is not a variable")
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
    name = getattr(handle, "_name", "").removesuffix(":0")
    placeholder.attr["_hlopipe_name"].s = (path if path and name == "Variable" else name).encode()
