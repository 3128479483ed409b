"""Cases for the Xla* ops, which only TensorFlow's compiler runs."""

import importlib
from collections.abc import Callable
from typing import Any

from kernels_case import Case, F, N, V, graph, i8, i32, op, u32, u64


def serialized(message: str, **fields: Any) -> bytes:
    protos = importlib.import_module("tensorflow.compiler.xla.xla_data_pb2")
    return bytes(getattr(protos, message)(**fields).SerializeToString())


def xla(op_type: str, *operands: Any, **attrs: Any) -> Case:
    return op(op_type, *operands, jit=True, **attrs)


def with_functions(op_type: str, functions: dict[str, Callable[..., Any]], *operands: Any, **attrs: Any) -> Case:
    """Each function takes the TensorFlow module, and float scalars."""

    def build(tf: Any, *inputs: Any) -> Any:
        def concrete(function: Callable[..., Any]) -> Any:
            scalars = [tf.TensorSpec([])] * (function.__code__.co_argcount - 1)
            return tf.function(lambda *xs: function(tf, *xs), autograph=False).get_concrete_function(*scalars)

        raw_op = getattr(xla_ops(), op_type)
        arguments = dict(zip(raw_op.__wrapped__.__code__.co_varnames, inputs, strict=False))
        return raw_op(**arguments, **{name: concrete(function) for name, function in functions.items()}, **attrs)

    build.__name__ = op_type
    return graph(build, *operands, jit=True)


def products() -> list[Case]:
    dot: dict[str, Any] = {
        "dimension_numbers": serialized(
            "DotDimensionNumbers",
            lhs_contracting_dimensions=[0],
            rhs_contracting_dimensions=[2],
            lhs_batch_dimensions=[1],
            rhs_batch_dimensions=[0],
        ),
        "precision_config": serialized("PrecisionConfig", operand_precision=[2, 2]),
    }
    conv: dict[str, Any] = {
        "dimension_numbers": serialized(
            "ConvolutionDimensionNumbers",
            input_feature_dimension=2,
            input_spatial_dimensions=[1],
            kernel_input_feature_dimension=1,
            kernel_output_feature_dimension=2,
            kernel_spatial_dimensions=[0],
            output_feature_dimension=1,
            output_spatial_dimensions=[2],
        ),
        "precision_config": b"",
    }
    return [
        xla("XlaDot", F(4, 2, 3), F(2, 5, 4), **dot),
        xla("XlaDotV2", N(4, 2, 3, dt=i8), N(2, 5, 4, dt=i8), preferred_element_type=i32, **dot),
        xla("XlaConv", F(2, 7, 4), F(3, 2, 6), [2], [[2, -1]], [2], [1], 2, **conv),
        xla(
            "XlaConvV2",
            F(2, 7, 4),
            F(3, 4, 6),
            [1],
            [[0, 1]],
            [1],
            [2],
            1,
            preferred_element_type="float32",
            batch_group_count=2,
            **conv,
        ),
    ]


def movements() -> list[Case]:
    gather = serialized(
        "GatherDimensionNumbers", offset_dims=[1], collapsed_slice_dims=[0], start_index_map=[0, 1], index_vector_dim=1
    )
    return [
        xla("XlaPad", F(3, 4), F(), [1, -1], [0, 2], [2, 0]),
        xla("XlaDynamicSlice", F(4, 5), V([1, 9], i32), [2, 3]),
        xla("XlaDynamicUpdateSlice", F(4, 5), F(2, 2), V([-1, 2], i32)),
        xla("XlaGather", F(4, 5), N(3, 2, lo=0, hi=3), [1, 2], dimension_numbers=gather, indices_are_sorted=False),
        xla("XlaBroadcastHelper", F(2, 3, 4), F(2, 4), [0, 2]),
        xla("XlaOptimizationBarrier", (F(2), N(3))),
        xla("XlaReducePrecision", F(9), exponent_bits=5, mantissa_bits=3),
        xla("XlaSharding", F(2, 3)),
        xla("XlaSort", F(2, 7)),
        xla("XlaKeyValueSort", F(2, 7), N(2, 7)),
    ]


def applications() -> list[Case]:
    def add(_: Any, x: Any, y: Any) -> Any:
        return x + y

    def add_and_max(tf: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
        return a + c, tf.maximum(b, d)

    scatter = serialized(
        "ScatterDimensionNumbers",
        update_window_dims=[1],
        inserted_window_dims=[0],
        scatter_dims_to_operand_dims=[0],
        index_vector_dim=1,
    )
    pair = (F(3, 4), F(3, 4))
    return [
        with_functions("XlaReduce", {"reducer": add}, F(2, 3, 4), 0.0, dimensions_to_reduce=[0, 2]),
        *(
            with_functions(name, {"reducer": add_and_max}, pair, (0.0, -9.0), dimensions_to_reduce=[1])
            for name in ("XlaVariadicReduce", "XlaVariadicReduceV2")
        ),
        with_functions("XlaReduceWindow", {"computation": add}, F(7), 0.0, [3], [2], [1], [2], [[1, 2]]),
        with_functions(
            "XlaSelectAndScatter",
            {"select": lambda _, x, y: x >= y, "scatter": add},
            F(7),
            [3],
            [2],
            [[1, 1]],
            F(4),
            0.0,
        ),
        with_functions(
            "XlaScatter",
            {"update_computation": add},
            F(4, 3),
            N(5, 1, lo=0, hi=4),
            F(5, 3),
            dimension_numbers=scatter,
            indices_are_sorted=False,
        ),
        with_functions("XlaVariadicSort", {"comparator": lambda _, _a, _b, c, d: c > d}, pair, 0, is_stable=True),
    ]


def call_module(text: str, *operands: Any, function: Callable[..., Any] | None = None, **attrs: Any) -> Case:
    """The module has one result, of floats. `function` takes the TensorFlow module and the first operand."""

    def build(tf: Any, *inputs: Any) -> Any:
        stablehlo = importlib.import_module("tensorflow.compiler.mlir.stablehlo.stablehlo")
        functions = []
        if function is not None:
            traced = tf.function(lambda x: function(tf, x), autograph=False)
            functions.append(traced.get_concrete_function(tf.TensorSpec(inputs[0].shape)))
        return xla_ops().xla_call_module(
            inputs,
            module=stablehlo.serialize_portable_artifact_str(text, "1.0.0"),
            Sout=[None],
            Tout=[tf.float32],
            function_list=functions,
            **({"version": 9, "platforms": ["CPU"]} | attrs),
        )

    build.__name__ = "XlaCallModule"
    return graph(build, *operands, jit=True)


def modules() -> list[Case]:
    polymorphic = """module attributes {jax.uses_shape_polymorphism = true} {
      func.func @main(%platform: tensor<i32>, %x: tensor<?xf32>) -> tensor<?xf32> {
        %y = "stablehlo.case"(%platform) ({
          stablehlo.return %x : tensor<?xf32>
        }, {
          %sine = stablehlo.sine %x : tensor<?xf32>
          stablehlo.return %sine : tensor<?xf32>
        }) : (tensor<i32>) -> tensor<?xf32>
        return %y : tensor<?xf32>
      }
    }"""
    ordered = """func.func @main(%t: !stablehlo.token, %x: tensor<3xf32>) -> (!stablehlo.token, tensor<3xf32>) {
      %y = stablehlo.custom_call @tf.call_tf_function(%x)
          {tf.backend_config = {called_index = 0 : i64}} : (tensor<3xf32>) -> tensor<3xf32>
      return %t, %y : !stablehlo.token, tensor<3xf32>
    }"""
    return [
        call_module(polymorphic, F(5), platforms=["TPU", "CPU"]),
        call_module(polymorphic, F(2), platforms=["TPU", "CUDA"], disabled_checks=["platform"]),
        call_module(ordered, F(3), function=lambda tf, x: tf.tanh(x)),
        call_module(ordered, F(3), function=lambda _, x: x * x, version=8, has_token_input_output=True),
    ]


def xla_ops() -> Any:
    return importlib.import_module("tensorflow.compiler.tf2xla.ops.gen_xla_ops")


def xla_spectra(tf: Any, x: Any) -> list[Any]:
    """Products of the vectors, whose signs are open."""
    results = []
    for lower, size in ((False, 3), (True, 2)):  # XLA expands all calls of one shape as it does the first.
        w, v = xla_ops().xla_self_adjoint_eig(x[:, :size, :size], lower, 100, 1e-7)
        results += [w, tf.matmul(v * w[:, None], v, adjoint_b=True)]
    s, u, v = xla_ops().xla_svd(x, 100, 1e-7, b"")
    return [*results, s, tf.matmul(u[..., :3] * s[:, None], v, adjoint_b=True), tf.matmul(u, u, adjoint_a=True)]


def tiles_of_a_variable(tf: Any, x: Any) -> Any:
    raw, handle = tf.raw_ops, tf.raw_ops.VarHandleOp(dtype=x.dtype, shape=[3, 5], shared_name="whole")

    def update() -> Any:
        tiles = raw.ReadVariableXlaSplitND(resource=handle, T=x.dtype, N=2, num_splits=[1, 2], paddings=[0, 1])
        raw.AssignVariableXlaConcatND(resource=handle, inputs=tiles[::-1], num_concats=[1, 2], paddings=[0, 1])
        return tiles, raw.ReadVariableOp(resource=handle, dtype=x.dtype)

    with tf.control_dependencies([raw.AssignVariableOp(resource=handle, value=x)]):
        return tf.function(update, jit_compile=True, autograph=False)()


def others() -> list[Case]:
    packed: dict[str, Any] = {"min_range": -1.0, "max_range": 2.0, "mode": "MIN_COMBINED"}
    candidates = [(300, 1), (2000, 3), (2100, 20), (700, 90), (100, 3)]
    return [
        xla("XlaEinsum", F(2, 3, 4), F(4, 5), equation="abc,cd->dba"),
        graph(xla_spectra, F(2, 4, 3), jit=True, tol=1e-3),
        *(
            xla("XlaDequantize", N(2, 3, 2, lo=0, hi=2**32 - 1, dt=u32), transpose_output=t, **packed)
            for t in (False, True)
        ),
        *(xla("XlaRngBitGenerator", alg, N(n, lo=0, dt=u64), [3, 5], dtype=u32) for alg, n in ((1, 3), (2, 2), (3, 3))),
        xla("XlaSplitND", F(4, 5), N=6, num_splits=[2, 3], paddings=[0, 1]),
        xla("XlaConcatND", tuple(F(2, 2) for _ in range(6)), num_concats=[2, 3], paddings=[1, 1]),
        graph(tiles_of_a_variable, F(3, 5)),
        xla("ApproxTopK", F(3, 9), k=4),
        xla("ApproxTopK", F(9, 2, 3), k=2, reduction_dimension=0, is_max_k=False),
        *(xla("ApproxTopK", F(2, size), k=k, aggregate_to_topk=False) for size, k in candidates),
    ]


def cases() -> list[Case]:
    return [*products(), *movements(), *applications(), *modules(), *others()]
