"""Has TensorFlow's XLA compile a tagged training step, and checks what `--compare` finds against its dumps."""

import os
import tempfile
import unittest
from pathlib import Path

import tensorflow as tf
from compare_dumps import compare, read, series
from tensorflow.core.framework import attr_value_pb2


def layer(name):
    """A scope whose nodes have `layer=NAME`, as a serialized FrontendAttributes."""

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    hints = field(1, field(1, b"layer") + field(2, name.encode()))
    return tf.compat.v1.get_default_graph()._attr_scope({"_XlaFrontendAttributes": attr_value_pb2.AttrValue(s=hints)})


@tf.function(jit_compile=True)
def step(x, kernel, weights, labels):
    with tf.GradientTape() as tape:
        tape.watch([kernel, weights])
        with layer("conv"):
            x = tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME"))
        with layer("pool"):
            x = tf.reshape(tf.nn.max_pool2d(x, 2, 2, "VALID"), [2, -1])
        with layer("dense"):
            x = tf.sigmoid(x @ weights)
        with layer("loss"):
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels, x))
    with layer("grad"):
        return loss, tape.gradient(loss, [kernel, weights])


class CompareTest(unittest.TestCase):
    def test_a_training_step(self):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XLA_FLAGS"] = f"--xla_dump_to={folder} --xla_dump_hlo_pass_re=.*"
            step(tf.ones([2, 8, 8, 3]), tf.ones([3, 3, 3, 4]), tf.ones([64, 5]), tf.ones([2, 5]))
            code, findings = compare(folder)
            losses = [f for f in findings if f["kind"] != "gone" and f["rank"] != "auxiliary"]
            self.assertEqual(code, 1)
            self.assertCountEqual(
                [(f["kind"], f["before"]["opcode"], f["before"]["value"], f["pass"]) for f in losses],
                [
                    ("lost", "convolution", "grad", "convolution-canonicalization"),
                    ("lost", "select-and-scatter", "grad", "select_and_scatter_expander"),
                    ("lost", "scatter", "grad", "scatter_expander"),
                ],
            )
            for f in losses:
                self.assertEqual(read(Path(folder) / f["file"])[f["after"]["instruction"]].hints, {})
            # TensorFlow emits gradients that nothing uses.
            live = read(series(Path(folder))[0])
            for f in findings:
                if f["kind"] == "gone" and f["rank"] == "heavy":
                    self.assertNotIn(f["before"]["instruction"], live)


if __name__ == "__main__":
    unittest.main()
