"""Keeping the demo apart from the user's own data and keys."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import filelock

import analytics
from app_server.demo.story import play
from app_server.isolation import clean_environ
from skillstream.settings import Settings, load

_KEPT = "SKILLSTREAM_EMBEDDING_MODEL"


def environ_for(home: Path) -> dict[str, str]:
    return clean_environ(home=home) | {k: v for k, v in os.environ.items() if k == _KEPT}


def own_or_demo(has_enough: Callable[[analytics.Connection], object]) -> analytics.Connection:
    """For a notebook: the user's store if it has enough, or else the demo's. Prints which."""
    own = analytics.connect()
    if has_enough(own):
        print(f"Reading your workspace {own.workspace!r}.")
        return own
    own.close()
    print("Your store has none of this yet, so this reads the demo's simulated fleet.")
    parent = load(Settings).private_home()
    home = parent / "demo"
    with filelock.FileLock(parent / "demo.lock"):
        if not home.exists():
            with tempfile.TemporaryDirectory(dir=parent) as scratch:
                play(environ_for(Path(scratch, "demo")), lambda _: None)
                Path(scratch, "demo").rename(home)
    return analytics.connect(environ=environ_for(home))
