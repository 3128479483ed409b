"""Turns a TensorFlow function into a graph that stands alone.

TensorFlow's own way to freeze a function inlines its calls, and drops their frontend attributes.
"""

from typing import Any

import tensorflow as tf


def to_graph(function: Any) -> tuple[Any, list[str], list[str]]:
    """A GraphDef that holds the present values of what the function captures, its input nodes and its outputs."""
    if not hasattr(function, "captured_inputs"):
        if function.input_signature is None and function.function_type.parameters:
            raise TypeError("this tf.function has no input_signature; lower its get_concrete_function(...)")
        function = function.get_concrete_function()
    graph_def = function.graph.as_graph_def()
    nodes = {node.name: node for node in graph_def.node}
    names = [tensor.op.name for tensor in function.inputs]
    arguments = len(names) - len(function.captured_inputs)
    for name, captured in zip(names[arguments:], function.captured_inputs, strict=True):
        if captured.dtype == tf.resource:
            _make_variable(graph_def, nodes[name], _value_of(captured, name))
        else:
            _make_constant(nodes[name], captured)
    # Without outputs, it is run for its effects.
    outputs = [tensor.name for tensor in function.outputs] or [op.name for op in function.graph.control_outputs]
    return graph_def, names[:arguments], outputs


def _value_of(handle: Any, name: str) -> Any:
    contents = getattr(handle, "_handle_data", None)
    if contents is None or len(contents.shape_and_type) != 1:
        raise TypeError(f"the function captures the resource {name}, which is not a variable")
    return tf.raw_ops.ReadVariableOp(resource=handle, dtype=contents.shape_and_type[0].dtype)


def _make_constant(node: Any, value: Any) -> None:
    node.op = "Const"
    node.attr.pop("shape", None)
    node.attr["dtype"].type = value.dtype.as_datatype_enum
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value.numpy(), value.dtype))


def _make_variable(graph_def: Any, placeholder: Any, value: Any) -> None:
    """The placeholder becomes the handle of a variable that has just been given `value`."""
    prefix = f"{placeholder.name}/captured"
    constant = graph_def.node.add(name=f"{prefix}_value")
    _make_constant(constant, value)
    handle = graph_def.node.add(name=f"{prefix}_handle", op="VarHandleOp")
    handle.attr["shape"].shape.CopyFrom(value.shape.as_proto())
    handle.attr["shared_name"].s = handle.name.encode()
    assign = graph_def.node.add(name=f"{prefix}_assign", op="AssignVariableOp", input=[handle.name, constant.name])
    for node in handle, assign:
        node.attr["dtype"].type = value.dtype.as_datatype_enum
    placeholder.op = "Identity"
    placeholder.input.extend([handle.name, f"^{assign.name}"])
    placeholder.ClearField("attr")
    placeholder.attr["T"].type = tf.resource.as_datatype_enum
