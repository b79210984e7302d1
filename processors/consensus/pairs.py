"""The judge's network. It runs on NumPy and is trained on JAX.

It looks at each pair alone, and then again beside the rest of the panel: two wordings that agree
with the same others, or are opposed to the same others, probably agree.
"""

from collections.abc import Mapping

from processors.consensus.reading import Array


def odds(weights: Mapping[str, Array], features: Array, paired: Array) -> Array:
    """Log odds of agreement, from (..., wording, wording, feature) and a mask of the real pairs."""
    xp = features.__array_namespace__()
    hidden = xp.maximum(features @ weights["input"] + weights["input_bias"], 0)
    links = (1 + xp.tanh(hidden @ weights["links"] + weights["links_bias"])) / 2 * paired[..., None]
    by_kind = xp.moveaxis(links, -1, -3)
    in_common = xp.log1p(xp.moveaxis(by_kind @ by_kind, -3, -1))
    linked = xp.log1p(links.sum(-2))
    one, other = linked[..., :, None, :], linked[..., None, :, :]
    context = xp.concat([hidden, in_common, one + other, xp.abs(one - other)], axis=-1)
    hidden = hidden + xp.maximum(context @ weights["mix"] + weights["mix_bias"], 0)
    return hidden @ weights["output"] + weights["offset"]
