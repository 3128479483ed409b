"""Writes the SavedModels beside this file. The interpreter must have TensorFlow."""

import importlib
import pathlib
import shutil
from typing import Any

np: Any = importlib.import_module("numpy")
tf: Any = importlib.import_module("tensorflow")


def write_objects(folder: str) -> None:
    """A TF2 model with two signatures, whose matrix is spread over several data files."""
    model = tf.Module()
    model.matrix = tf.Variable(np.arange(12, dtype="float32").reshape(3, 4), name="same")
    model.bias = tf.Variable([0.5, 1.5, 2.5, 3.5], name="same")
    model.step = tf.Variable(7, dtype="int64")

    def serve(x: Any, scale: Any) -> dict[str, Any]:
        return {"y": x @ model.matrix * scale + model.bias, "step": model.step + 1}

    signatures = {
        "serving_default": tf.function(serve).get_concrete_function(tf.TensorSpec([None, 3]), tf.TensorSpec([])),
        "bias": tf.function(lambda: model.bias * 2).get_concrete_function(),
    }
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=32)
    tf.saved_model.save(model, folder, signatures, tf.saved_model.SaveOptions(experimental_sharding_callback=policy))


def write_sessions(folder: str) -> None:
    """A TF1 model with a reference variable that is saved under another name, and a partitioned resource variable."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        bias = v1.Variable([10.0, 20.0], name="bias", use_resource=False)

        def values(shape: Any, dtype: Any, partition_info: Any) -> Any:
            first = partition_info.var_offset[0]
            return tf.constant(np.arange(400).reshape(200, 2)[first : first + shape[0]], dtype)

        table = v1.get_variable("table", [200, 2], initializer=values, partitioner=v1.fixed_size_partitioner(3))
        ids = v1.placeholder("int32", [2], "ids")
        signature = v1.saved_model.predict_signature_def({"ids": ids}, {"rows": tf.gather(table, ids) + bias})
        saver = v1.train.Saver({"renamed": bias, "table": list(table)}, sharded=True)
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(session, ["serve"], {"predict": signature}, saver=saver)
        builder.save()


def write_functions(folder: str) -> None:
    """A TF2 model without signatures, whose one function looks keys up, writes a variable and returns nothing."""
    model = tf.Module()
    model.total = tf.Variable([1, 2])
    model.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([7, 3], [10, 20]), 0)

    def add(keys: Any) -> None:
        model.total.assign_add(model.table[keys])

    model.add = tf.function(add, [tf.TensorSpec([2], "int32")])
    tf.saved_model.save(model, folder, signatures={})


def main() -> None:
    for name, write in (("functions", write_functions), ("objects", write_objects), ("sessions", write_sessions)):
        folder = pathlib.Path(__file__).with_name(name)
        shutil.rmtree(folder, ignore_errors=True)
        write(str(folder))
        (folder / "fingerprint.pb").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
