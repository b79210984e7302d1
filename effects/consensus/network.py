"""A small network on top of the sentence model. It runs on NumPy and is trained on JAX.

A sentence embedding puts "add X" closer to "remove X" than to "X is missing". This network looks
at the tokens again, to tell what a text is about apart from what it wants done.
"""

from collections.abc import Mapping
from typing import NamedTuple

from processors.consensus.reading import Array

LAYERS = 2
ROLES = ("framing", "wanted", "unwanted", "named")
_MASKED = -1e4
_FAINT_STANCE = 0.3


class Outputs(NamedTuple):
    """By text: `direction` and, by token, `roles` are log-probabilities."""

    gist: Array
    subject: Array
    words: Array
    stance: Array
    leaning: Array
    direction: Array
    roles: Array


def forward(weights: Mapping[str, Array], ids: Array, states: Array, mask: Array) -> Outputs:
    """`ids` and `mask` are (text, token); `states` is (text, token, feature)."""
    xp = states.__array_namespace__()
    mask = mask[..., None]
    hidden = (states @ weights["input"] + weights["words"][weights["vocabulary"][ids]]) * mask
    for layer in range(LAYERS):
        mixed = _with_context(hidden, mask) @ weights[f"mix{layer}"] + weights[f"bias{layer}"]
        hidden = (hidden + xp.maximum(mixed, 0)) * mask

    attention = xp.exp(_log_softmax(hidden @ weights["attention"] + _MASKED * (1 - mask), axis=1))
    gist = _scaled(_pooled(mask, states))
    subject = _scaled(_scaled(_pooled(attention[..., :1], states)) + gist / 2)
    if "subjects" in weights:  # It is trained after the rest.
        subject = _scaled(subject + (subject[:, None] @ weights["subjects"])[:, 0])
    direction = _log_softmax(_pooled(attention[..., 1:], hidden, weights["direction"]), axis=-1)

    roles = _log_softmax(hidden @ weights["roles"], axis=-1)
    liking = (xp.exp(roles[..., 1:2]) - xp.exp(roles[..., 2:3])) * mask
    # Waves of unrelated frequencies put the vectors of any two token ids nearly at right angles.
    sketches = xp.cos(ids[..., None].astype(xp.float32) * weights["waves"])
    stance = _pooled(liking, sketches) * (2 / len(weights["waves"])) ** 0.5
    stance = _scaled(stance, _FAINT_STANCE)
    leaning = _scaled(_pooled(liking, states, weights["leaning"]), _FAINT_STANCE)
    words = _scaled(_pooled(attention[..., :1], sketches))
    return Outputs(gist, subject, words, stance, leaning, direction, roles)


def _pooled(shares: Array, vectors: Array, projection: Array = None) -> Array:
    """Each text's weighted sum, projected by itself so that its rounding is not the batch's."""
    total = shares.mT @ vectors
    return (total if projection is None else total @ projection)[:, 0]


def _with_context(hidden: Array, mask: Array) -> Array:
    """Each token beside its two neighbours, the mean of all before it and the mean of all after."""
    xp = hidden.__array_namespace__()
    active = xp.maximum(hidden, 0)
    total, count = xp.cumsum(active, axis=1), xp.cumsum(mask, axis=1)
    edge = xp.zeros_like(hidden[:, :1])
    parts = [
        hidden,
        xp.concat([edge, hidden[:, :-1]], axis=1),
        xp.concat([hidden[:, 1:], edge], axis=1),
        (total - active) / count,
        (total[:, -1:] - total) / (count[:, -1:] - count + 1),
    ]
    return xp.concat(parts, axis=-1)


def _log_softmax(scores: Array, axis: int) -> Array:
    xp = scores.__array_namespace__()
    shifted = scores - scores.max(axis, keepdims=True)
    return shifted - xp.log(xp.exp(shifted).sum(axis, keepdims=True))


def _scaled(vectors: Array, slack: float = 1e-6) -> Array:
    """To length 1, or less for a vector that is short beside `slack`."""
    return vectors / ((vectors * vectors).sum(-1, keepdims=True) + slack) ** 0.5
