"""Training the network of effects/consensus/network.py."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from effects.consensus.network import LAYERS, ROLES, Outputs, forward
from processors.consensus.reading import EMBEDDING_SIZE, SKETCH_SIZE, Array, Direction
from training import subjects
from training.corpus import Labelled
from training.frames import Framed

Weights = dict[str, Array]
Encoded = Mapping[str, tuple[Array, Array]]
"""Token ids and their vectors, by text."""

_WIDTH = 64
_TOKEN_IDS = 30_522
_SHORT, _LONG = 22, 72
_SKILLS, _TEXTS, _FRAMED = 2, 32, 96
"""In a batch: so many skills with so many texts each, and so many framed sentences."""
_UNLABELLED = -1


class Texts(NamedTuple):
    ids: Array
    states: Array
    mask: Array
    direction: Array


class Batch(NamedTuple):
    written: Texts
    same_subject: Array
    same_theme: Array
    framed: Texts
    roles: Array


class Examples(NamedTuple):
    skills: Sequence[Sequence[Labelled]]
    framed: Sequence[tuple[Framed, list[int]]]
    """Each with the role of each of its tokens."""
    encoded: Encoded


def train(examples: Examples, steps: int, seed: int = 0) -> Weights:
    rng = np.random.default_rng(seed)
    fixed = {
        "vocabulary": _vocabulary(examples),
        "waves": rng.uniform(0, np.pi, SKETCH_SIZE).astype(np.float32),
    }
    weights = _initial(int(fixed["vocabulary"].max()) + 1, rng)
    schedule = optax.warmup_cosine_decay_schedule(0, 3e-3, steps // 20, steps)
    optimiser = optax.adamw(schedule, weight_decay=0.05)
    constants = jax.tree.map(jnp.asarray, fixed)

    @jax.jit
    def step(weights: Weights, state: Array, batch: Batch, key: Array) -> tuple[Weights, Array]:
        gradient = jax.grad(lambda free: _loss(free | constants, batch, key))(weights)
        updates, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state

    state = optimiser.init(weights)
    for number in range(steps):
        weights, state = step(weights, state, _batch(examples, rng), jax.random.key(number))
    weights = {name: np.asarray(value) for name, value in weights.items()} | fixed
    read = [_subjects(weights, rows, examples.encoded) for rows in examples.skills]
    return weights | {"subjects": subjects.train(read)}


def _subjects(weights: Weights, rows: Sequence[Labelled], encoded: Encoded) -> tuple[Array, Array]:
    texts = _padded(rows, encoded, _LONG)
    vectors = forward(weights, texts.ids, texts.states, texts.mask).subject
    return vectors, np.array([row.subject for row in rows])


def _vocabulary(examples: Examples) -> Array:
    """A row for each token that frames many subjects. The rest share row 0."""
    skills = Counter(
        token
        for rows in examples.skills
        for token in {token for row in rows for token in examples.encoded[row.text][0]}
    )
    framing = {
        token
        for sentence, roles in examples.framed
        for token, role in zip(examples.encoded[sentence.text][0], roles, strict=True)
        if ROLES[role] == "framing"
    }
    known = sorted(framing | {token for token, count in skills.items() if count >= 5})
    rows = np.zeros(_TOKEN_IDS, np.int16)
    rows[known] = np.arange(1, len(known) + 1)
    return rows


def _initial(words: int, rng: np.random.Generator) -> Weights:
    def matrix(rows: int, columns: int, scale: float = 1) -> Array:
        return rng.normal(0, scale / rows**0.5, (rows, columns)).astype(np.float32)

    weights = {
        "input": matrix(EMBEDDING_SIZE, _WIDTH),
        "words": matrix(words, _WIDTH),
        "attention": matrix(_WIDTH, 2, 0.1),
        "direction": matrix(_WIDTH, len(Direction), 0.1),
        "leaning": matrix(EMBEDDING_SIZE, SKETCH_SIZE, 0.2),
        "roles": matrix(_WIDTH, len(ROLES), 0.1),
    }
    for layer in range(LAYERS):
        weights[f"mix{layer}"] = matrix(5 * _WIDTH, _WIDTH)
        weights[f"bias{layer}"] = np.zeros(_WIDTH, np.float32)
    return weights


def _batch(examples: Examples, rng: np.random.Generator) -> Batch:
    skills = [examples.skills[i] for i in rng.choice(len(examples.skills), _SKILLS)]
    groups = [
        [rows[i] for i in rng.choice(len(rows), _TEXTS, replace=len(rows) < _TEXTS)]
        for rows in skills
    ]
    framed = [examples.framed[i] for i in rng.choice(len(examples.framed), _FRAMED)]
    written = [row for rows in groups for row in rows]
    typical = np.percentile([len(examples.encoded[row.text][0]) for row in written], 80)

    def same(label: Callable[[Labelled], str]) -> Array:
        labels = np.array([[label(row) for row in rows] for rows in groups])
        return labels[:, :, None] == labels[:, None]

    return Batch(
        _padded(written, examples.encoded, _LONG if typical > _SHORT else _SHORT),
        same(lambda row: row.subject),
        same(lambda row: row.theme),
        _padded([sentence for sentence, _ in framed], examples.encoded, _SHORT),
        np.array([(roles + [0] * _SHORT)[:_SHORT] for _, roles in framed]),
    )


def _padded(rows: Sequence[Labelled | Framed], encoded: Encoded, length: int) -> Texts:
    ids = np.zeros((len(rows), length), np.int32)
    states = np.zeros((len(rows), length, EMBEDDING_SIZE), np.float32)
    for index, row in enumerate(rows):
        row_ids, row_states = (part[:length] for part in encoded[row.text])
        ids[index, : len(row_ids)], states[index, : len(row_ids)] = row_ids, row_states
    directions = [_UNLABELLED if row.direction is None else row.direction for row in rows]
    return Texts(ids, states, (ids > 0).astype(np.float32), np.array(directions))


def _loss(weights: Weights, batch: Batch, key: Array) -> Array:
    written = _with_dropout(weights, batch.written, jax.random.fold_in(key, 0))
    framed = _with_dropout(weights, batch.framed, jax.random.fold_in(key, 1))
    others = 1 - jnp.eye(_TEXTS)
    about = written.subject.reshape(_SKILLS, _TEXTS, -1)
    about = about - 0.6 * about.mean(1, keepdims=True)
    about = about / jnp.linalg.norm(about, axis=-1, keepdims=True)
    pairs = optax.sigmoid_binary_cross_entropy

    def sides(vectors: Array) -> Array:
        vectors = vectors.reshape(_SKILLS, _TEXTS, -1)
        return _mean(pairs(4 * vectors @ vectors.mT, batch.same_theme), batch.same_subject * others)

    return (
        _surprise(written.direction, batch.written.direction, batch.written.direction >= 0)
        + _surprise(framed.direction, batch.framed.direction, jnp.ones(_FRAMED))
        + 3 * _surprise(framed.roles, batch.roles, batch.framed.mask)
        + 2 * _mean(pairs(12 * about @ about.mT - 5, batch.same_subject), others)
        + sides(written.stance)
        + sides(written.leaning) / 2
    )


def _with_dropout(weights: Weights, texts: Texts, key: Array) -> Outputs:
    """Hides some features and some known words, so that the network relies on neither alone."""

    def thinned(name: str, keep: float, key: Array) -> Array:
        return weights[name] * jax.random.bernoulli(key, keep, (len(weights[name]), 1)) / keep

    first, second = jax.random.split(key)
    thin = {"input": thinned("input", 0.75, first), "words": thinned("words", 0.85, second)}
    return forward(weights | thin, texts.ids, texts.states, texts.mask)


def _surprise(log_probabilities: Array, labels: Array, counted: Array) -> Array:
    return _mean(-jnp.take_along_axis(log_probabilities, labels[..., None], -1)[..., 0], counted)


def _mean(values: Array, counted: Array) -> Array:
    counted = jnp.broadcast_to(counted, values.shape)
    return (values * counted).sum() / jnp.maximum(counted.sum(), 1)
