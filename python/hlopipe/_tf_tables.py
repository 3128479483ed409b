"""Puts the lookup tables that a function captures into its graph, with their present contents."""

from typing import Any

import tensorflow as tf

# The attributes in which an op on a table has the types of its keys and its values.
_TYPE_ATTRS = {
    "LookupTableExportV2": ("Tkeys", "Tvalues"),
    "LookupTableFindV2": ("Tin", "Tout"),
    "LookupTableImportV2": ("Tin", "Tout"),
    "LookupTableInsertV2": ("Tin", "Tout"),
}


def table_types(graph_def: Any, name: str) -> tuple[int, int] | None:
    """Those of the keys and the values, if the graph uses that node as a table. A handle does not tell them."""
    library = {function.signature.name: function for function in graph_def.library.function}
    pending: list[tuple[str | None, str]] = [(None, name)]
    for caller, handle in pending:
        for node in graph_def.node if caller is None else library[caller].node_def:
            sources = [source.partition(":")[0] for source in node.input if not source.startswith("^")]
            if handle not in sources:
                continue
            if node.op in _TYPE_ATTRS:
                keys, values = _TYPE_ATTRS[node.op]
                return node.attr[keys].type, node.attr[values].type
            aliases = [(caller, node.name)] if node.op == "Identity" else []
            for callee in _callees(node, library):
                # A selector comes before the arguments.
                arguments = zip(reversed(sources), reversed(library[callee].signature.input_arg), strict=False)
                aliases += [(callee, argument.name) for source, argument in arguments if source == handle]
            pending += [alias for alias in aliases if alias not in pending]
    return None


def make_table(graph_def: Any, placeholder: Any, handle: Any, types: tuple[int, int]) -> None:
    """The placeholder becomes a table, beside which the graph gets an initializer."""
    placeholder.op = "MutableHashTableV2"
    placeholder.ClearField("attr")
    placeholder.attr["key_dtype"].type, placeholder.attr["value_dtype"].type = types
    initializer = graph_def.node.add(
        name=f"{placeholder.name}/hlopipe_contents", op="LookupTableImportV2", input=[placeholder.name]
    )
    contents = tf.raw_ops.LookupTableExportV2(table_handle=handle, Tkeys=types[0], Tvalues=types[1])
    for attr, part in zip(_TYPE_ATTRS[initializer.op], contents, strict=True):
        constant = graph_def.node.add(name=f"{initializer.name}/{attr}", op="Const")
        constant.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(part.numpy(), part.dtype))
        initializer.attr[attr].type = constant.attr["dtype"].type = part.dtype.as_datatype_enum
        initializer.input.append(constant.name)


def _callees(node: Any, library: dict[str, Any]) -> list[str]:
    names = [node.op, *(func.name for value in node.attr.values() for func in (value.func, *value.list.func))]
    return [name for name in names if name in library]
