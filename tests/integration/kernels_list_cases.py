"""Cases for lists at the edges: full, grown, popped, and with elements that were never set."""

from typing import Any

from kernels_case import Case, F, V, f32, graph, i32


class Lists:
    """TensorFlow's ops on lists of f32[2], briefly."""

    def __init__(self, tf: Any) -> None:
        self.raw = tf.raw_ops
        self.row = {"element_shape": [2], "element_dtype": f32}

    def of(self, x: Any) -> Any:
        return self.raw.TensorListFromTensor(tensor=x, element_shape=[2])

    def push(self, items: Any, item: Any) -> Any:
        return self.raw.TensorListPushBack(input_handle=items, tensor=item)

    def pop(self, items: Any) -> Any:
        return self.raw.TensorListPopBack(input_handle=items, **self.row)

    def get(self, items: Any, index: Any) -> Any:
        return self.raw.TensorListGetItem(input_handle=items, index=index, **self.row)

    def put(self, items: Any, index: Any, item: Any, grow: bool = False) -> Any:
        return self.raw.TensorListSetItem(
            input_handle=items, index=index, item=item, resize_if_index_out_of_bounds=grow
        )

    def contents(self, *lists: Any) -> list[Any]:
        return [
            (self.raw.TensorListStack(input_handle=items, **self.row), self.raw.TensorListLength(input_handle=items))
            for items in lists
        ]


def push_onto_full(tf: Any, x: Any, i: Any) -> Any:
    ops, raw = Lists(tf), tf.raw_ops
    full = [
        ops.of(x),
        ops.of(x[:0]),
        raw.TensorListReserve(num_elements=2, element_shape=-1, element_dtype=f32),
        raw.TensorListScatterV2(tensor=x[:1], indices=[1], element_shape=[2], num_elements=3),
        raw.TensorListResize(input_handle=raw.EmptyTensorList(max_num_elements=9, **ops.row), size=1),
        raw.ZerosLike(x=ops.of(x)),
    ]
    return ops.contents(*(ops.push(ops.push(items, x[i]), -x[i]) for items in full))


def gradient_of_a_push(tf: Any, x: Any, i: Any) -> Any:
    ops = Lists(tf)
    items = ops.of(x)
    (before, _), (after, _) = ops.contents(items, ops.push(items, x[i] * 3))
    return tf.gradients([tf.sin(before), after * after], x)


def write_past_the_end(tf: Any, x: Any, i: Any) -> Any:
    ops, raw = Lists(tf), tf.raw_ops
    popped = ops.pop(ops.pop(ops.pop(ops.of(x))[0])[0])[0]
    unset = raw.TensorListReserve(num_elements=1, element_shape=-1, element_dtype=f32)
    return ops.contents(
        *(ops.put(items, index, x[0], grow=True) for items in (ops.of(x), popped) for index in (0, 2, 5)),
        *(
            raw.TensorListScatterIntoExistingList(input_handle=items, tensor=x[:2], indices=indices)
            # TensorFlow leaves a gap before the new elements uninitialized, so there is none.
            for items, length in ((ops.of(x), 4), (popped, 1))
            for indices in ([length, 0], [length + 1, length])
        ),
        ops.put(ops.put(ops.of(x), 4, x[0], grow=True), i, x[0]),
        ops.put(raw.TensorListResize(input_handle=unset, size=3), i, x[0]),
        raw.TensorListResize(input_handle=popped, size=3),
    )


def length_at_run_time(tf: Any, x: Any, i: Any) -> Any:
    ops = Lists(tf)

    def negate_last(k: Any, items: Any) -> Any:
        rest, last = ops.pop(items)
        return k + 1, ops.push(rest, -last)

    shorter = tf.while_loop(lambda k, _: k <= i, lambda k, items: (k + 1, ops.pop(items)[0]), (0, ops.of(x)))[1]
    return ops.contents(
        tf.raw_ops.TensorListResize(input_handle=shorter, size=3),
        ops.put(shorter, 5, x[0], grow=True),
        tf.while_loop(lambda k, _: k < i, negate_last, (0, ops.of(x)))[1],
    )


def bounded_indices(tf: Any, x: Any, i: Any) -> Any:
    """Indices that are fed, and cannot lie past the end, or only so far."""
    ops, raw = Lists(tf), tf.raw_ops
    fixed = tf.TensorArray(f32, 4, element_shape=[2])
    results = [
        fixed.scatter(indices, x).stack()
        for indices in (
            tf.minimum(tf.range(4) * i, 3),
            tf.clip_by_value(tf.range(4) * i, 0, 3),
            tf.argsort(x[:, 0]),
        )
    ]
    results += tf.gradients(tf.sin(results[-1]) * x, x)
    results += tf.gradients(tf.sin(fixed.unstack(x).gather([i + 2, i])), x)
    for index in (i, i + 3):
        at = tf.minimum(index, 6)
        for items in (
            raw.TensorListScatterIntoExistingList(input_handle=ops.of(x), tensor=-x[:1], indices=[at]),
            ops.put(ops.of(x), at, -x[0], grow=True),
        ):
            results += [ops.get(items, index), raw.TensorListLength(input_handle=items)]
        array, flow = raw.TensorArrayV3(size=2, dtype=f32, element_shape=[2], dynamic_size=True)
        flow = raw.TensorArrayScatterV3(handle=array, indices=[at], value=x[:1], flow_in=flow)
        results += [
            raw.TensorArraySizeV3(handle=array, flow_in=flow),
            raw.TensorArrayReadV3(handle=array, index=index, flow_in=flow, dtype=f32),
        ]
    return results


def push_in_a_branch(tf: Any, x: Any, i: Any) -> Any:
    ops = Lists(tf)
    full = ops.of(x)
    results = []
    for taken in (i > 0, i > 1):
        for changed in (lambda: ops.push(full, x[0] * 2), lambda: ops.pop(full)[0]):
            items = ops.push(tf.cond(taken, changed, lambda: full), -x[0])
            length = tf.raw_ops.TensorListLength(input_handle=items)
            results += [length, ops.get(items, length - 1), ops.get(items, length - 2)]
    return results


def bounded_as_advised(tf: Any, x: Any, i: Any) -> Any:
    """What the errors for lists that grow in a loop tell to do."""
    ops = Lists(tf)

    def step(k: Any, array: Any, items: Any) -> Any:
        return k + 1, array.write(k, x[k]), ops.push(items, -x[k])

    array = tf.TensorArray(f32, 3, dynamic_size=False)
    items = tf.raw_ops.EmptyTensorList(max_num_elements=3, **ops.row)
    _, array, items = tf.while_loop(lambda k, *_: k < i + 2, step, (0, array, items))
    y = tf.while_loop(lambda k, _: k <= i, lambda k, y: (k + 1, tf.sin(y)), (0, x), maximum_iterations=5)[1]
    return array.stack(), ops.contents(items), tf.gradients(y, x)


def declared_shapes(tf: Any, x: Any, i: Any) -> Any:
    raw = tf.raw_ops
    lists = [raw.TensorListFromTensor(tensor=x, element_shape=shape) for shape in (-1, [-1], [2])]
    item = raw.TensorListGetItem(input_handle=lists[0], index=i, element_shape=-1, element_dtype=f32)
    unset = raw.TensorListReserve(num_elements=2, element_shape=[-1, 2], element_dtype=f32)
    return (
        [raw.TensorListElementShape(input_handle=items, shape_type=i32) for items in lists],
        tf.gradients(item * item, x),
        raw.TensorListConcatV2(input_handle=unset, element_shape=[-1, 2], leading_dims=[3, 3], element_dtype=f32),
    )


def growing_array_and_stack(tf: Any, x: Any, i: Any) -> Any:
    raw = tf.raw_ops
    array, flow = raw.TensorArrayV3(size=1, dtype=f32, element_shape=[2], dynamic_size=True)
    flow = raw.TensorArrayWriteV3(handle=array, index=3, value=x[i], flow_in=flow)
    flow = raw.TensorArrayScatterV3(handle=array, indices=[5, 1], value=x[:2], flow_in=flow)
    size = raw.TensorArraySizeV3(handle=array, flow_in=flow)
    results = [size, raw.TensorArrayGatherV3(handle=array, indices=tf.range(size), flow_in=flow, dtype=f32)]
    stack = raw.StackV2(max_size=-1, elem_type=f32)
    for row in (0, 1, None, 2, 3, None, None, None):
        with tf.control_dependencies(results[-1:]):
            pops = row is None
            results.append(
                raw.StackPopV2(handle=stack, elem_type=f32) if pops else raw.StackPushV2(handle=stack, elem=x[row])
            )
    return results


def cases() -> list[Case]:
    builds = (
        push_onto_full,
        gradient_of_a_push,
        write_past_the_end,
        length_at_run_time,
        bounded_indices,
        push_in_a_branch,
        bounded_as_advised,
        declared_shapes,
        growing_array_and_stack,
    )
    return [graph(build, F(4, 2), V(1, i32)) for build in builds]
