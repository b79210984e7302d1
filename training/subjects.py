"""Training the reader's last step: a linear map that brings texts on one subject closer."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
import optax

from processors.consensus.reading import EMBEDDING_SIZE, Array

_SKILLS, _TEXTS = 16, 32
_STEPS = 500
_PENALTY = 3e-3
"""Keeps the map near the identity, so that it does no harm on subjects that it has never seen."""


def train(skills: Sequence[tuple[Array, Array]]) -> Array:
    """From each skill's subject vectors and their labels, what is added to the identity."""
    rng, optimiser = np.random.default_rng(0), optax.adam(1e-3)

    def sample(vectors: Array, labels: Array) -> tuple[Array, Array, Array]:
        rows = rng.choice(len(labels), _TEXTS, replace=len(labels) < _TEXTS)
        centred = vectors[rows] - 0.6 * vectors.mean(0)
        return centred, labels[rows, None] == labels[rows], rows[:, None] != rows

    def loss(weights: dict[str, Array], vectors: Array, same: Array, paired: Array) -> Array:
        vectors = vectors + vectors @ weights["map"]
        vectors = vectors / (jnp.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)
        odds = 10 * vectors @ vectors.mT + weights["offset"]
        surprise = optax.sigmoid_binary_cross_entropy(odds, same).mean(where=paired)
        return surprise + _PENALTY * (weights["map"] ** 2).sum()

    @jax.jit
    def step(weights: dict[str, Array], state: Array, *batch: Array) -> tuple[Array, Array]:
        updates, state = optimiser.update(jax.grad(loss)(weights, *batch), state)
        return optax.apply_updates(weights, updates), state

    weights = {"map": jnp.zeros((EMBEDDING_SIZE, EMBEDDING_SIZE)), "offset": jnp.array(-4.0)}
    state = optimiser.init(weights)
    for _ in range(_STEPS):
        samples = (sample(*skills[index]) for index in rng.choice(len(skills), _SKILLS))
        weights, state = step(weights, state, *map(np.array, zip(*samples, strict=True)))
    return np.asarray(weights["map"])
