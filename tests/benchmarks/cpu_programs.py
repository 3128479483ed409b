"""Programs as JAX's users write them. Each entry of PROGRAMS gives a function and its arguments."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

PROGRAMS = {}
CHANNELS_LAST = ("NHWC", "HWIO", "NHWC")


def program(make):
    PROGRAMS[make.__name__] = make
    return make


def normal(*shape, scale=1.0, seed=0):
    return scale * np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def weight(*shape, seed=0):
    return normal(*shape, scale=float(np.prod(shape[:-1])) ** -0.5, seed=seed)


def integers(below, *shape):
    return np.random.default_rng(shape).integers(0, below, shape, np.int32)


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def cross_entropy(logits, labels):
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).mean()


def convolve(x, kernel, **options):
    return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=CHANNELS_LAST, **options)


def pool(x, start, fold, size=2):
    return lax.reduce_window(x, start, fold, (1, size, size, 1), (1, 2, 2, 1), "SAME")


@program
def transformer_block():
    def block(x, qkv, out, up, down):
        batch, length, width = x.shape
        q, k, v = (part.reshape(batch, length, 8, -1) for part in jnp.split(layer_norm(x) @ qkv, 3, axis=-1))
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / np.sqrt(q.shape[-1])
        weights = jax.nn.softmax(jnp.where(jnp.tril(jnp.ones((length, length), bool)), scores, -1e9))
        x = x + jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(batch, length, width) @ out
        return x + jax.nn.gelu(layer_norm(x) @ up) @ down

    return block, (normal(4, 256, 256), weight(256, 768), weight(256, 256), weight(256, 1024), weight(1024, 256))


@program
def masked_attention_gradient():
    def loss(qkv, lengths):
        return (jax.nn.dot_product_attention(*qkv, is_causal=True, key_value_seq_lengths=lengths) ** 2).mean()

    return jax.grad(loss), ([normal(8, 128, 4, 32, seed=i) for i in range(3)], 64 + integers(64, 8))


@program
def convolutional_network():
    def network(x, kernels, dense):
        for kernel in kernels:
            x = pool(jax.nn.relu(convolve(x, kernel) + 0.1), -np.inf, lax.max)
        return jax.nn.log_softmax(x.mean((1, 2)) @ dense)

    kernels = [weight(3, 3, 3, 32), weight(3, 3, 32, 64), weight(3, 3, 64, 128)]
    return network, (normal(16, 64, 64, 3), kernels, weight(128, 10))


@program
def elementwise_and_reduce():
    def chain(x, y, scale):
        z = jnp.tanh(x * scale + y) * jax.nn.sigmoid(y) + jnp.log1p(jnp.abs(x))
        return (jax.nn.softmax(layer_norm(z)) * z).sum(0) + jnp.sqrt(jnp.mean(z * z))

    return chain, (normal(1024, 2048), normal(1024, 2048, seed=1), normal(2048, scale=0.05))


@program
def perceptron_with_adam():
    def loss(layers, x, labels):
        for w, b in layers[:-1]:
            x = jax.nn.relu(x @ w + b)
        return cross_entropy(x @ layers[-1][0] + layers[-1][1], labels)

    def step(layers, mean, variance, x, labels):
        gradients = jax.grad(loss)(layers, x, labels)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradients)
        variance = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, variance, gradients)
        return jax.tree.map(lambda w, m, v: w - 1e-3 * m / (jnp.sqrt(v) + 1e-3), layers, mean, variance), mean, variance

    layers = [(weight(a, b), normal(b)) for a, b in ((784, 512), (512, 256), (256, 10))]
    return step, (layers, layers, jax.tree.map(np.square, layers), normal(128, 784), integers(10, 128))


@program
def gated_recurrence_gradient():
    def loss(weights, xs):
        def cell(h, x):
            reset, update = jnp.split(jax.nn.sigmoid(jnp.concatenate([x, h], -1) @ weights[0]), 2, -1)
            h = update * h + (1 - update) * jnp.tanh(jnp.concatenate([x, reset * h], -1) @ weights[1])
            return h, h

        return (lax.scan(cell, jnp.zeros((8, 64)), xs)[1] ** 2).mean()

    return jax.grad(loss), ([weight(96, 128), weight(96, 64)], normal(200, 8, 32))


@program
def depthwise_gradient():
    def loss(kernels, x):
        x = jax.nn.relu6(convolve(x, kernels[0], feature_group_count=64))
        return (convolve(convolve(x, kernels[1]), kernels[2], feature_group_count=64) ** 2).mean()

    return jax.grad(loss), ([weight(3, 3, 1, 64), weight(1, 1, 64, 64), weight(5, 5, 1, 64)], normal(8, 32, 32, 64))


@program
def transposed_convolution_gradient():
    def loss(kernels, x):
        for kernel in kernels:
            x = jnp.tanh(lax.conv_transpose(x, kernel, (2, 2), "SAME"))
        return (x**2).mean()

    return jax.grad(loss), ([weight(4, 4, 64, 32), weight(4, 4, 32, 3)], normal(8, 16, 16, 64))


@program
def image_filters():
    def edges(image, blur, sobel, signal, taps):
        blurred = jax.scipy.signal.convolve2d(image, blur, mode="same")
        return jax.scipy.signal.convolve2d(blurred, sobel, mode="same"), jnp.convolve(signal, taps, "same")

    return edges, (normal(512, 512), normal(7, 7), normal(3, 3), normal(100_000), normal(65))


@program
def pooling_gradient():
    def loss(x):
        return (pool(pool(x, -np.inf, lax.max, 3), 0.0, lax.add) ** 2).sum() + pool(x, -np.inf, lax.max).sum()

    return jax.grad(loss), (normal(16, 64, 64, 32),)


@program
def embedding_gradient():
    def loss(table, ids, labels):
        return cross_entropy(table[ids].mean(1) @ table[:100].T, labels)

    return jax.grad(loss), (normal(20_000, 64, scale=0.1), integers(20_000, 512, 64), integers(100, 512))


@program
def k_means():
    def cluster(points):
        def step(_, centers):
            nearest = ((points[:, None] - centers) ** 2).sum(-1).argmin(1)
            sizes = jnp.maximum(jnp.bincount(nearest, length=32), 1)
            return jax.ops.segment_sum(points, nearest, 32) / sizes[:, None]

        return lax.fori_loop(0, 5, step, points[:32])

    return cluster, (normal(8192, 16, scale=0.1) + np.tile(normal(32, 16), (256, 1)),)


@program
def greedy_choice():
    return lambda logits: (logits.argmax(-1), logits.argmin(0), logits.max(-1)), (normal(128, 16_000),)


@program
def n_body():
    def simulate(x, mass):
        def step(_, state):
            x, v = state
            apart = x[None] - x[:, None]
            v += 1e-3 * (apart * (mass * ((apart**2).sum(-1) + 0.1) ** -1.5)[..., None]).sum(1)
            return x + 1e-3 * v, v

        return lax.fori_loop(0, 5, step, (x, jnp.zeros_like(x)))

    return simulate, (normal(512, 3), np.abs(normal(512)))


@program
def pendulums():
    def slope(y):
        return jnp.stack([y[1], -jnp.sin(y[0]) - 0.1 * y[1]])

    def runge_kutta(y, _):
        a = slope(y)
        b = slope(y + 0.005 * a)
        c = slope(y + 0.005 * b)
        y += 0.01 / 6 * (a + 2 * b + 2 * c + slope(y + 0.01 * c))
        return y, y[0]

    return jax.vmap(lambda y: lax.scan(runge_kutta, y, length=500)[1]), (normal(256, 2),)


@program
def metropolis():
    def chain(key, x, y):
        def log_density(w):
            return -jax.nn.softplus(-y * (x @ w)).sum() - 0.5 * w @ w

        def step(state, key):
            move, accept = jax.random.split(key)
            proposal = state[0] + 0.05 * jax.random.normal(move, (8,))
            density = log_density(proposal)
            takes = jnp.log(jax.random.uniform(accept)) < density - state[1]
            return jax.tree.map(lambda new, old: jnp.where(takes, new, old), (proposal, density), state), state[0]

        return lax.scan(step, (jnp.zeros(8), log_density(jnp.zeros(8))), jax.random.split(key, 1000))[1].mean(0)

    return lambda seed, x, y: chain(jax.random.key(seed), x, y), (np.int32(1), normal(500, 8), np.sign(normal(500)))


@program
def sorting():
    def rank(values, rows):
        return jnp.sort(values), jnp.argsort(rows), lax.top_k(rows, 10), jnp.searchsorted(jnp.sort(rows[0]), values)

    return rank, (normal(50_000), normal(64, 1000))


@program
def cumulative_sums():
    def sums(x):
        decayed = lax.associative_scan(lambda a, b: (a[0] * b[0], a[1] * b[0] + b[1]), (jax.nn.sigmoid(x), x))[1]
        return x.cumsum(0), x.cumsum(1), lax.cummax(x, 1), decayed

    return sums, (normal(1024, 512),)


@program
def spectral_solver():
    def solve(u):
        k = jnp.fft.fftfreq(128)[:, None] ** 2 + jnp.fft.rfftfreq(128) ** 2

        def step(_, u):
            return jnp.fft.irfft2(jnp.fft.rfft2(u + 0.1 * (u - u**3)) / (1 + 10 * k))

        return lax.fori_loop(0, 30, step, u)

    return solve, (normal(128, 128, scale=0.5),)


@program
def spectrogram():
    def features(frames, wave):
        return jnp.log1p(jnp.abs(jnp.fft.rfft(frames * jnp.hanning(400)))), jnp.abs(jnp.fft.fft(wave)) / 256

    return features, (normal(1000, 400), normal(65_536))


@program
def wave_equation():
    def solve(u):
        def step(_, state):
            before, u = state
            curvature = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
            return u, (2 * u - before).at[1:-1, 1:-1].add(0.1 * curvature)

        return lax.fori_loop(0, 50, step, (u, u))[1]

    return solve, (normal(384, 384),)


@program
def small_linear_algebra():
    def update(a, b):
        covariance = a @ a.T + jnp.eye(4)
        return jnp.linalg.solve(covariance, b), jnp.linalg.cholesky(covariance), jnp.linalg.inv(covariance) @ a

    return jax.vmap(update), (normal(4096, 4, 4), normal(4096, 4))


@program
def kalman_filter():
    def run(move, observe, ys):
        def step(state, y):
            mean, covariance = move @ state[0], move @ state[1] @ move.T + 0.1 * jnp.eye(6)
            gain = jnp.linalg.solve(observe @ covariance @ observe.T + jnp.eye(3), observe @ covariance).T
            return (mean + gain @ (y - observe @ mean), covariance - gain @ observe @ covariance), mean

        return lax.scan(step, (jnp.zeros(6), jnp.eye(6)), ys)[1]

    return run, (0.5 * weight(6, 6), normal(3, 6), normal(1000, 3))


@program
def bfloat16_layers():
    def layers(x, up, down):
        x, up, down = (a.astype(jnp.bfloat16) for a in (x, up, down))
        for _ in range(2):
            gate, value = jnp.split(layer_norm(x) @ up, 2, -1)
            x += (jax.nn.silu(gate) * value) @ down
        return x.astype(jnp.float32).mean()

    return layers, (normal(512, 256), weight(256, 1024), weight(512, 256))
