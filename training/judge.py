"""Training the pair judge of processors/consensus/judge.py, on panels like those it will see."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np
import optax

from processors.consensus.grouping import PANEL
from processors.consensus.judge import features
from processors.consensus.memory import Memory, Wording
from processors.consensus.pairs import odds
from processors.consensus.reading import Array, Said
from processors.consensus.words import Rarities, terms
from processors.state import State
from training.corpus import Labelled

Weights = dict[str, Array]

_WIDTH, _LINKS = 32, 8
_BATCH, _STEPS = 32, 8000
_RARE_SKILLS = 3
_OPPOSITE_WEIGHT = 2
"""Taking opposites to agree is worse than any other mistake."""


class Panels(NamedTuple):
    """Each is (panel, wording, wording, ...). A pair that is not there has no `weight`."""

    features: Array
    agree: Array
    weight: Array


def rarities(skills: Sequence[Sequence[Labelled]]) -> Rarities:
    users = Counter(
        stem for rows in skills for stem in {s for row in rows for s in terms(row.text).stems}
    )
    stems = sorted(stem for stem, count in users.items() if count > _RARE_SKILLS)
    values = [math.log(len(skills) / users[stem], len(skills) / _RARE_SKILLS) for stem in stems]
    return Rarities(np.array(stems), np.array(values, np.float32))


def panels(
    streams: Iterable[Sequence[Labelled]], readings: Mapping[str, Said], known: Rarities
) -> Panels:
    rng = random.Random(0)
    found = (one for rows in streams for one in _drawn(rows, readings, known, rng))
    return Panels(*map(np.array, zip(*found, strict=True)))


def _drawn(
    rows: Sequence[Labelled], readings: Mapping[str, Said], known: Rarities, rng: random.Random
) -> Iterator[Panels]:
    memory, heard = Memory(State()), {}
    for number, row in enumerate(rows):
        said = readings[row.text]
        if said.id not in heard:
            heard[said.id] = row
            wording = Wording(id=said.id, said=said, theme="", number=number)
            memory.add(wording)
            if number and rng.random() < 6 / len(rows):
                panel = memory.panel(wording, PANEL)
                values = features([one.said for one in panel], memory.background, known)
                yield _padded([heard[one.id] for one in panel], values)


def _padded(panel: Sequence[Labelled], values: Array) -> Panels:
    themes, subjects = np.array([(row.theme, row.subject) for row in panel]).T
    agree = themes[:, None] == themes
    weight = np.where((subjects[:, None] == subjects) & ~agree, _OPPOSITE_WEIGHT, 1).astype(np.int8)
    np.fill_diagonal(weight, 0)
    room = [(0, PANEL - len(panel))] * 2
    padded = np.pad(values.astype(np.float16), [*room, (0, 0)])
    return Panels(padded, np.pad(agree, room), np.pad(weight, room))


def train(examples: Panels) -> Weights:
    rng = np.random.default_rng(0)
    sample = examples.features[::10][examples.weight[::10] > 0].astype(np.float32)
    mean, spread = sample.mean(0), sample.std(0)
    weights = _initial(len(mean), rng)
    optimiser = optax.adamw(optax.cosine_decay_schedule(1e-2, _STEPS), weight_decay=0.1)

    def loss(weights: Weights, batch: Panels) -> Array:
        paired = batch.weight > 0
        said = odds(weights, (batch.features - mean) / spread, paired)
        surprise = optax.sigmoid_binary_cross_entropy(said, batch.agree)
        return (surprise * batch.weight).mean(where=paired)

    @jax.jit
    def step(weights: Weights, state: Array, batch: Panels) -> tuple[Weights, Array]:
        updates, state = optimiser.update(jax.grad(loss)(weights, batch), state, weights)
        return optax.apply_updates(weights, updates), state

    state = optimiser.init(weights)
    for _ in range(_STEPS):
        chosen = rng.integers(len(examples.agree), size=_BATCH)
        weights, state = step(weights, state, Panels(*(part[chosen] for part in examples)))
    weights["input"] = weights["input"] / spread[:, None]
    weights["input_bias"] = weights["input_bias"] - mean @ weights["input"]
    return {name: np.asarray(value, np.float32) for name, value in weights.items()}


def _initial(inputs: int, rng: np.random.Generator) -> Weights:
    sizes = {
        "input": (inputs, _WIDTH),
        "links": (_WIDTH, _LINKS),
        "mix": (_WIDTH + 3 * _LINKS, _WIDTH),
    }
    weights = {"output": rng.normal(0, 0.05, _WIDTH), "offset": np.array(-2.0)}
    for name, (rows, columns) in sizes.items():
        weights[name] = rng.normal(0, rows**-0.5, (rows, columns))
        weights[f"{name}_bias"] = np.zeros(columns)
    return weights
