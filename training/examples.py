"""The training texts, run once through the sentence model."""

import random
from collections.abc import Sequence

import numpy as np

from effects.consensus.encoder import Encoder
from training import frames
from training.corpus import Labelled, echo
from training.reader import Examples


def prepare(encoder: Encoder, skills: Sequence[Sequence[Labelled]]) -> Examples:
    framed = list(frames.generate(random.Random(0)))
    texts = {row.text for rows in (*skills, framed) for row in rows}
    texts |= {echo(row).text for rows in skills for row in rows}
    tokens = {text: encoder.tokenize(text) for text in texts}
    encoded = {
        text: (ids, encoder.encode(ids[None])[0].astype(np.float16)) for text, ids in tokens.items()
    }
    return Examples(skills, [(one, _roles(encoder, one)) for one in framed], encoded)


def _roles(encoder: Encoder, sentence: frames.Framed) -> list[int]:
    inner = [role for part, role in sentence.parts for _ in encoder.tokenize(part)[1:-1]]
    return [frames.FRAMING, *inner, frames.FRAMING]
