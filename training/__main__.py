"""Train both networks and write their weights into the source tree. Needs jax and optax."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

import processors.consensus
from effects.consensus.encoder import Encoder, EncoderSettings
from effects.consensus.reader import WEIGHTS, interpret
from processors.consensus.reading import Said
from skillstream import settings
from training import corpus, examples, frames, judge, reader

_FOLDS = 3
_STEPS = 2400
_STREAMS = 6000


def train_judge(prepared: reader.Examples, readers: Sequence[reader.Weights]) -> None:
    """Each skill is read by a network that never saw it, as a user's skill will be."""
    narrow = frames.as_skills(sentence for sentence, _ in prepared.framed)
    readings: dict[str, Said] = {}
    echoed = [[*rows, *map(corpus.echo, rows)] for rows in prepared.skills]
    for index, rows in enumerate([*echoed, *narrow]):
        for text in (row.text for row in rows):
            ids, states = prepared.encoded[text]
            (reading,) = interpret(
                readers[index % _FOLDS], ids[None], states[None].astype(np.float32)
            )
            readings.setdefault(text, Said.of(text, None, reading))
    known = judge.rarities(prepared.skills)
    panels = judge.panels(corpus.varied_streams(prepared.skills, narrow, _STREAMS), readings, known)
    file = Path(processors.consensus.__file__).with_name("judge.npz")
    np.savez(file, **judge.train(panels), stems=known.stems, rarities=known.values)


def main() -> None:
    skills = list(corpus.load().values())
    prepared = examples.prepare(Encoder(settings.load(EncoderSettings)), skills)
    readers = []
    for fold in range(_FOLDS):
        print(f"Training a reader without part {fold + 1} of {_FOLDS}", flush=True)
        seen = [rows for index, rows in enumerate(skills) if index % _FOLDS != fold]
        readers.append(reader.train(prepared._replace(skills=seen), _STEPS))
    train_judge(prepared, readers)
    print("Training the reader on every skill", flush=True)
    np.savez_compressed(WEIGHTS, **reader.train(prepared, _STEPS))


if __name__ == "__main__":
    main()
