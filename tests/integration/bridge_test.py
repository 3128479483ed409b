"""Holds hlopipe to what TensorFlow's XLA bridge compiles.

    python bridge_test.py HLO_OPT OPS_PAGE LOWERING_PAGE

Each of the bridge's ops must have a kernel, or a reason in the manual why not. The ops that one CPU cannot run must
give the instructions that they give in the bridge. The interpreter must have TensorFlow.
"""

import importlib
import pathlib
import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from typing import Any

np: Any = importlib.import_module("numpy")
tf: Any = importlib.import_module("tensorflow")
kernels: Any = importlib.import_module("tensorflow.python.framework.kernels")
shardings: Any = importlib.import_module("tensorflow.python.compiler.xla.experimental.xla_sharding").Sharding
xla: Any = importlib.import_module("tensorflow.compiler.tf2xla.ops.gen_xla_ops")

HLO_OPT, OPS_PAGE, LOWERING_PAGE = sys.argv[1:4]
X = tf.ones([6, 4])


def names_in(text: str) -> set[str]:
    return set(re.findall(r"`(\w+)`", text))


def hlo_opt(name: str, contents: bytes) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        path = pathlib.Path(scratch, name)
        path.write_bytes(contents)
        return subprocess.run([HLO_OPT, path, "--passes=none"], stdout=subprocess.PIPE, text=True, check=True).stdout


def lowered(function: Callable[[Any], Any]) -> str:
    graph = tf.function(function, autograph=False).get_concrete_function(X).graph
    return hlo_opt("graph.pb", graph.as_graph_def().SerializeToString())


def essentials(text: str) -> list[str]:
    """The instructions that matter here, without their names, operands, metadata and the numbers of channels."""
    lines = re.findall(r"= (.* (?:custom-call|all-reduce|reduce-scatter|replica-id|divide|maximum))\(.*?\)(.*)", text)
    return [re.sub(r", metadata=\{.*?\}|, to_apply=[^,]*|(?<=channel_id)=\d+", "", "".join(line)) for line in lines]


class BridgeTest(unittest.TestCase):
    def assert_as_in_the_bridge(self, function: Callable[[Any], Any]) -> None:
        compiled = tf.function(lambda x: function(x), jit_compile=True, autograph=False)
        theirs = essentials(hlo_opt("bridge.hlo", compiled.experimental_get_compiler_ir(X)(stage="hlo").encode()))
        self.assertTrue(theirs)
        self.assertEqual(essentials(lowered(function)), theirs)

    def test_each_op_has_a_kernel_or_a_reason(self) -> None:
        tf.function(lambda x: x + 1, jit_compile=True)(X)  # The bridge registers its kernels when it is first used.
        bridge = {k.op for k in kernels.get_all_registered_kernels().kernel if k.device_type == "XLA_CPU_JIT"}
        supported = names_in(pathlib.Path(OPS_PAGE).read_text())
        section = pathlib.Path(LOWERING_PAGE).read_text().split("## Ops without kernels")[1].split("\n## ")[0]
        listed = names_in("".join(re.findall(r"^\|(.*?)\|", section, re.MULTILINE)))
        self.assertEqual(bridge - supported, listed)

    def test_custom_calls(self) -> None:
        self.assert_as_in_the_bridge(lambda x: xla.xla_custom_call([x], "target", "config", tf.int32, [3]))
        for types in ([tf.float32], [tf.float32, tf.int32]):
            self.assert_as_in_the_bridge(
                lambda x, types=types: xla.xla_custom_call_v2([x, x], "t", "c", True, types, [[3, 2]] * len(types))
            )

    def test_collectives(self) -> None:
        groups = [[0, 2], [3, 1]]
        self.assert_as_in_the_bridge(lambda x: xla.xla_all_reduce(x, groups, "Max", "CrossReplica"))
        self.assert_as_in_the_bridge(lambda x: xla.xla_all_reduce(x, groups, "Mean", "CrossReplicaAndPartition"))
        self.assert_as_in_the_bridge(lambda x: xla.xla_reduce_scatter(x, groups, 1, "Mean"))
        self.assert_as_in_the_bridge(lambda _: xla.xla_replica_id())
        text = lowered(
            lambda x: tf.raw_ops.CollectiveReduceV2(
                input=x, group_size=3, group_key=1, instance_key=1, ordering_token=[], merge_op="Add", final_op="Div"
            )
        )
        self.assertRegex(text, r"(?s)replica_count=3.* all-reduce\(.*replica_groups=\[1,3\]<=\[3\].* divide\(")

    def test_manual_regions(self) -> None:
        grid = np.arange(8).reshape(2, 4)[::-1]
        partial = shardings.partial_tile(np.arange(8).reshape(2, 2, 2))
        cases = [(shardings.replicate(), -1), (partial, -1), (shardings.tile(grid), -1), (shardings.tile(grid), 0)]
        for sharding, dim in cases:

            def there_and_back(x: Any, manual: bytes = sharding.proto.SerializeToString(), dim: int = dim) -> Any:
                shard = xla.xla_spmd_full_to_shard_shape(x, manual, dim, [1] if dim == 0 else [])
                return xla.xla_spmd_shard_to_full_shape(shard, manual, X.shape, dim)

            with self.subTest(dim=dim):
                self.assert_as_in_the_bridge(there_and_back)
        # Along a later dimension the bridge names devices twice, and fails.
        text = lowered(lambda x: xla.xla_spmd_full_to_shard_shape(x, shardings.tile(grid).proto.SerializeToString(), 1))
        self.assertRegex(text, r"f32\[6,1\].*devices=\[2,1,4\]4,5,6,7,0,1,2,3 last_tile_dims=\{manual\}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
