"""Runs full-size Keras models, with random weights, through hlo-run to TensorFlow's outputs.

Usage: keras_models_test.py HLO_RUN [NAME...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

APPLICATIONS = ("ResNet50", "MobileNetV2", "EfficientNetB0")


def application(name):
    model = getattr(keras.applications, name)(weights=None, classifier_activation=None)
    images = np.random.default_rng(0).uniform(0, 1, (2, 224, 224, 3)).astype(np.float32)
    # With the initial statistics the signal dies out, and any implementation gives zeros.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images, training=True)
    return model.variables, lambda x: model(x, training=False), {"x": images[:1]}


def training_step():
    """The loss and the weights after one step of gradient descent."""
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input((16, 16, 3)),
            layers.Conv2D(8, 3, padding="same", activation="relu"),
            layers.MaxPool2D(),
            layers.DepthwiseConv2D(3, strides=2),
            layers.BatchNormalization(),
            layers.GlobalAveragePooling2D(),
            layers.Dense(5),
        ]
    )

    def step(labels, x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, model(x, training=True)))
        weights = model.trainable_variables
        for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
            weight.assign_sub(0.5 * gradient)
        return [loss, *map(tf.identity, weights)]

    x = np.random.default_rng(0).normal(size=(4, 16, 16, 3)).astype(np.float32)
    return model.variables, step, {"labels": np.array([0, 3, 4, 3], np.int32), "x": x}


def check(hlo_run, name, folder):
    keras.utils.set_random_seed(0)
    variables, function, inputs = application(name) if name in APPLICATIONS else training_step()

    @tf.function(input_signature=[tf.TensorSpec(value.shape, value.dtype, key) for key, value in inputs.items()])
    def serve(*arguments):
        return {f"output_{i:02}": value for i, value in enumerate(tf.nest.flatten(function(*arguments)))}

    module = tf.Module()
    module.weights = [variable.value for variable in variables]
    tf.saved_model.save(module, str(folder / "model"), signatures=serve)
    expected = serve(*inputs.values())

    np.savez(folder / "in.npz", *inputs.values())
    flags = ["--passes=default", f"--inputs={folder / 'in.npz'}", f"--outputs={folder / 'out.npz'}"]
    subprocess.run([hlo_run, folder / "model", *flags], check=True)
    actual = np.load(folder / "out.npz")
    assert len(actual.files) == len(expected) + (0 if name in APPLICATIONS else len(variables))
    worst = 0.0
    for i, key in enumerate(sorted(expected)):
        want = expected[key].numpy()
        np.testing.assert_allclose(actual[f"arr_{i}"], want, rtol=1e-3, atol=2e-3, err_msg=f"{name} {key}")
        worst = max(worst, np.abs(actual[f"arr_{i}"] - want).max())
    largest = max(np.abs(value).max() for value in expected.values())
    assert largest > 0.1, f"{name} gives only zeros, which proves nothing"
    print(f"{name}: outputs up to {largest:.3g} differ by at most {worst:.3g}", flush=True)


for name in sys.argv[2:] or ["training_step", *APPLICATIONS]:
    with tempfile.TemporaryDirectory() as scratch:
        check(sys.argv[1], name, Path(scratch))
