"""Cases for the ops that read or update a part of a variable, and for the steps of optimizers."""

from typing import Any

from kernels_case import Case, F, K, N, Operand, P, V, graph, i32, i64

GRADIENT = F(4, 3)


def on_variables(op_type: str, variables: list[Operand], *operands: Any, **attrs: Any) -> Case:
    """The op's results, and then the values that it leaves in its first inputs, which are variables."""

    def build(tf: Any, *inputs: Any) -> list[Any]:
        is_resource = op_type.startswith("Resource")
        handles, assignments = [], []
        for i, value in enumerate(inputs[: len(variables)]):
            create = tf.raw_ops.VarHandleOp if is_resource else tf.raw_ops.VariableV2
            handles.append(create(dtype=value.dtype, shape=value.shape, shared_name=f"v{i}"))
            if is_resource:
                assignments.append(tf.raw_ops.AssignVariableOp(resource=handles[i], value=value))
            else:
                assignments.append(tf.raw_ops.Assign(ref=handles[i], value=value))
        raw_op = getattr(tf.raw_ops, op_type)
        names = raw_op.__wrapped__.__code__.co_varnames
        with tf.control_dependencies(assignments):
            done = raw_op(**dict(zip(names, [*handles, *inputs[len(variables) :]], strict=False)), **attrs)
        with tf.control_dependencies([done]):
            results = [tf.identity(done)] if tf.is_tensor(done) else []
            for handle, value in zip(handles, inputs, strict=False):
                read = tf.raw_ops.ReadVariableOp(resource=handle, dtype=value.dtype) if is_resource else handle
                results.append(tf.identity(read))
        return results

    build.__name__ = op_type
    return graph(build, *variables, *operands)


def parts() -> list[Case]:
    rows, places = V([[3, 0], [3, 1]], i32), V([[0, 1], [2, 0], [0, 1]], i64)
    kinds = ("Add", "Sub", "Min", "Max")
    return [
        on_variables("ResourceGather", [F(4, 3)], rows, dtype="float32"),
        on_variables("ResourceGather", [F(2, 4, 3)], rows, dtype="float32", batch_dims=1),
        on_variables("ResourceGatherNd", [F(4, 3)], places, dtype="float32"),
        *(on_variables(f"ResourceScatter{kind}", [F(4, 3)], rows, P(2, 2, 3)) for kind in (*kinds, "Mul", "Div")),
        on_variables("ResourceScatterUpdate", [N(4, 3)], rows, N()),
        *(on_variables(f"ResourceScatterNd{kind}", [F(4, 3)], places, F(3)) for kind in kinds),
        on_variables("ResourceScatterNdUpdate", [F(4, 3)], V([[2], [0]], i32), F(2, 3)),
        *(on_variables(f"Scatter{kind}", [F(4, 3)], V([3, 0], i32), F(2, 3)) for kind in ("Add", "Sub", "Update")),
        on_variables("ResourceStridedSliceAssign", [F(4, 3)], [3, 1], [0, 2], [-2, 1], F(2), shrink_axis_mask=2),
    ]


def step(op_type: str, slots: int, *operands: Any, **attrs: Any) -> Case:
    typed = (K(V(operand)) if isinstance(operand, float) else operand for operand in operands)
    return on_variables(op_type, [F(4, 3), *(P(4, 3) for _ in range(slots))], *typed, **attrs)


def steps() -> list[Case]:
    g, rows, flags = GRADIENT, V([2, 0, 2, 3], i32), (False, True)
    adam = (0.8, 0.9, 0.1, 0.85, 0.95, 0.01, g)
    both = ("Apply", "ResourceApply")
    return [
        *(step(f"{kind}GradientDescent", 0, P(), g) for kind in both),
        *(step(f"{kind}Momentum", 1, 0.1, g, 0.9, use_nesterov=flag) for kind in both for flag in flags),
        *(step(f"{kind}Adagrad", 1, 0.1, g, update_slots=flag) for kind in both for flag in flags),
        *(step(f"{kind}Adam", 2, *adam, use_nesterov=flag) for kind in both for flag in flags),
        *(step(f"{kind}RMSProp", 2, 0.1, 0.9, 0.5, 0.01, g) for kind in both),
        *(step("ResourceApplyKerasMomentum", 1, 0.1, g, 0.9, use_nesterov=flag) for flag in flags),
        *(step("ResourceApplyProximalGradientDescent", 0, 0.5, l1, 0.3, g) for l1 in (0.0, 1.0)),
        *(step("ResourceApplyProximalAdagrad", 1, 0.5, l1, 0.3, g) for l1 in (0.0, 1.0)),
        *(step("ResourceApplyAdagradDA", 2, g, 0.5, l1, 0.3, V(3, i64)) for l1 in (0.0, 0.4)),
        *(step("ResourceApplyFtrl", 2, g, 0.5, 1.0, 0.3, -0.5, multiply_linear_by_lr=flag) for flag in flags),
        *(step("ResourceApplyFtrlV2", 2, g, 0.5, 1.0, 0.3, 0.2, -0.7, multiply_linear_by_lr=flag) for flag in flags),
        step("ResourceApplyAdagradV2", 1, 0.1, 0.01, g),
        step("ResourceApplyAdadelta", 2, 0.1, 0.9, 0.01, g),
        step("ResourceApplyAdamWithAmsgrad", 3, *adam),
        step("ResourceApplyAdaMax", 2, 0.8, 0.1, 0.85, 0.95, 0.01, g),
        step("ResourceApplyCenteredRMSProp", 3, 0.1, 0.9, 0.5, 10.0, g),
        step("ResourceApplyAddSign", 1, 0.1, 1.5, 0.7, 0.9, g),
        step("ResourceApplyPowerSign", 1, 0.1, 1.5, 0.7, 0.9, g),
        step("ResourceSparseApplyAdagrad", 1, 0.1, g, rows),
        step("ResourceSparseApplyAdagradV2", 1, 0.1, 0.01, g, rows),
        *(
            step(f"ResourceSparseApply{kind}", 1, 0.1, g, rows, 0.9, use_nesterov=flag)
            for kind in ("Momentum", "KerasMomentum")
            for flag in flags
        ),
    ]


def cases() -> list[Case]:
    return [*parts(), *steps()]
