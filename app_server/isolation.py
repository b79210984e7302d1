"""An environment for the demo, tests and benchmarks, which must not act on the user's data."""

import os

_FOREIGN = ("SKILLSTREAM_", "ANTHROPIC_", "E2B_")


def clean_environ(**settings: object) -> dict[str, str]:
    """This process's environment with none of the user's settings or keys, and these instead."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)}
    return kept | {f"SKILLSTREAM_{name.upper()}": str(value) for name, value in settings.items()}
