"""Runs models whose sizes are decided by values, or fed with a bound, to TensorFlow's outputs on both backends.

Usage: dynamic_models_test.py HLO_RUN [NAME...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

layers = keras.layers
rng = np.random.default_rng(0)


def floats(*shape):
    return rng.normal(size=shape).astype(np.float32)


def integers(limit, *shape):
    return rng.integers(0, limit, shape).astype(np.int32)


# Each model gives its variables, its function, the sizes of its inputs as `--feed` takes them, and inputs to try.


def detector():
    """Keeps the confident anchors, suppresses those that overlap, and predicts a mask for each box that is left."""
    backbone = keras.Sequential(
        [keras.Input((32, 32, 3)), layers.Conv2D(8, 3, 2, "same", activation="relu"), layers.Conv2D(8, 3, 2, "same")]
    )
    head = keras.Sequential([keras.Input((8, 8, 8)), layers.Conv2D(7, 1), layers.Reshape((64, 7))])
    mask_head = keras.Sequential(
        [
            keras.Input((4, 4, 8)),
            layers.Conv2D(4, 3, padding="same"),
            layers.BatchNormalization(),
            layers.Conv2DTranspose(3, 2, 2, activation="sigmoid"),
        ]
    )
    centers = (np.stack(np.mgrid[:8, :8], -1).reshape(64, 2).astype(np.float32) + 0.5) / 8

    def detect(image, threshold):
        features = backbone(image)
        offsets, logits = tf.split(head(features)[0], [4, 3], axis=1)
        middle, extent = centers + 0.1 * offsets[:, :2], 0.15 * tf.exp(offsets[:, 2:])
        boxes = tf.clip_by_value(tf.concat([middle - extent, middle + extent], 1), 0, 1)
        chances = tf.nn.softmax(logits)
        confident = tf.reduce_max(chances, 1) > threshold
        boxes, chances = tf.boolean_mask(boxes, confident), tf.boolean_mask(chances, confident)
        scores, classes = tf.reduce_max(chances, 1), tf.argmax(chances, 1, tf.int32)
        best = tf.math.top_k(scores, tf.minimum(30, tf.size(scores))).indices
        kept = tf.gather(best, tf.image.non_max_suppression(tf.gather(boxes, best), tf.gather(scores, best), 12, 0.3))
        boxes, scores, classes = (tf.gather(x, kept) for x in (boxes, scores, classes))
        crops = tf.image.crop_and_resize(features, boxes, tf.zeros_like(kept), [4, 4])
        masks = tf.gather(tf.transpose(mask_head(crops), [0, 3, 1, 2]), classes, batch_dims=1)
        present, _, counts = tf.unique_with_counts(classes)
        filled = tf.pad(scores, [[0, 12 - tf.size(scores)]])
        return boxes, classes, masks, tf.reduce_mean(masks, [1, 2]), present, counts, filled

    image = floats(1, 32, 32, 3)
    ranked = np.sort(tf.nn.softmax(head(backbone(image))[0, :, 4:]).numpy().max(1))[::-1]
    thresholds = [0, ranked[8:10].mean(), ranked[:2].mean(), 1]
    runs = [(image, np.float32(threshold)) for threshold in thresholds]
    return [*backbone.variables, *head.variables, *mask_head.variables], detect, ["1x32x32x3", "scalar"], runs


def with_gradients(model, loss):
    def step(*inputs):
        with tf.GradientTape() as tape:
            value = loss(*inputs)
        return [value, *map(tf.convert_to_tensor, tape.gradient(value, model.trainable_variables))]

    return step


def transformer():
    """Any number of sentences of any length."""
    tokens = keras.Input((None,), dtype="int32")
    x = layers.Embedding(20, 8, mask_zero=True)(tokens)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
    x = layers.Conv1D(6, 3, 2, "same", activation="gelu")(layers.Dense(8)(x))
    model = keras.Model(tokens, layers.Dense(4)(layers.GlobalAveragePooling1D()(x)))

    def loss(tokens, labels):
        return tf.reduce_mean(keras.losses.sparse_categorical_crossentropy(labels, model(tokens), from_logits=True))

    runs = [(integers(20, batch, length), integers(4, batch)) for batch, length in ((3, 6), (1, 1), (4, 9))]
    return model.variables, with_gradients(model, loss), ["<=4x<=9", "<=4"], runs


def last_batch():
    """The batch at the end of an epoch is short, and its statistics are those of its own rows."""
    model = keras.Sequential(
        [
            keras.Input((8, 8, 2)),
            layers.Conv2D(4, 3, use_bias=False),
            layers.BatchNormalization(),
            layers.MaxPool2D(),
            layers.Flatten(),
            layers.Dense(3),
        ]
    )

    def loss(images, targets):
        return tf.reduce_mean(tf.square(model(images, training=True) - targets))

    runs = [(floats(batch, 8, 8, 2), floats(batch, 3)) for batch in (6, 2)]
    return model.variables, with_gradients(model, loss), ["<=6x8x8x2", "<=6x3"], runs


def embedding(make_optimizer):
    """One step, from the same state for each run, that changes only the rows which were looked up."""
    table = tf.Variable(floats(10, 3))
    optimizer = make_optimizer()

    def step(ids):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.sin(tf.gather(table, ids)))
        optimizer.apply_gradients([(tape.gradient(loss, table), table)])
        return loss, table.read_value()

    tf.function(step)(integers(10, 2, 4))
    slots = optimizer.variables() if callable(optimizer.variables) else optimizer.variables
    return [table, *slots], step, ["2x4"], [(integers(10, 2, 4),), (np.full((2, 4), 7, np.int32),)]


MODELS = {
    "detector": detector,
    "transformer": transformer,
    "last_batch": last_batch,
    "keras_adagrad": lambda: embedding(lambda: keras.optimizers.Adagrad(0.5)),
    "keras_adam": lambda: embedding(lambda: keras.optimizers.Adam(0.5)),
    "legacy_adagrad": lambda: embedding(lambda: tf.compat.v1.train.AdagradOptimizer(0.5)),
    "legacy_adam": lambda: embedding(lambda: tf.compat.v1.train.AdamOptimizer(0.5)),
    "legacy_momentum": lambda: embedding(lambda: tf.compat.v1.train.MomentumOptimizer(0.5, 0.9)),
}


def check(hlo_run, name, folder):
    keras.utils.set_random_seed(0)
    variables, function, feeds, runs = MODELS[name]()
    shapes = [[None if "<=" in size else int(size) for size in feed.split("x") if size != "scalar"] for feed in feeds]
    signature = [tf.TensorSpec(shape, runs[0][i].dtype, f"x{i}") for i, shape in enumerate(shapes)]

    @tf.function(input_signature=signature)
    def serve(*arguments):
        return {f"output_{i:02}": value for i, value in enumerate(function(*arguments))}

    module = tf.Module()
    module.weights = [variable if isinstance(variable, tf.Variable) else variable.value for variable in variables]
    tf.saved_model.save(module, str(folder / "model"), signatures=serve)
    stored = [variable.numpy() for variable in module.weights]
    flags = [f"--feed=x{i}:0:{feed}" for i, feed in enumerate(feeds)]
    flags += ["--passes=default", f"--inputs={folder / 'in.npz'}", f"--outputs={folder / 'out.npz'}"]
    for inputs in runs:
        for variable, value in zip(module.weights, stored, strict=True):
            variable.assign(value)
        expected = serve(*inputs)
        np.savez(folder / "in.npz", *inputs)
        for backend in ("interpreter", "cpu"):
            subprocess.run([hlo_run, folder / "model", f"--backend={backend}", *flags], check=True)
            with np.load(folder / "out.npz") as actual:
                for i, key in enumerate(sorted(expected)):
                    got, want = actual[f"arr_{i}"], expected[key].numpy()
                    np.testing.assert_allclose(got, want, 1e-3, 1e-4, err_msg=f"{name} {key} {backend}", strict=True)
        print(name, [tuple(expected[key].shape) for key in sorted(expected)[:3]])


def main():
    hlo_run, *names = sys.argv[1:]
    for name in names or MODELS:
        with tempfile.TemporaryDirectory() as folder:
            check(hlo_run, name, Path(folder))


if __name__ == "__main__":
    main()
