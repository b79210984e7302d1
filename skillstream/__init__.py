"""What an agent installs: records, skill files, the client and the CLI."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["AsyncClient", "Client", "Execution"]
__version__ = "0.1.0"

if TYPE_CHECKING:
    from skillstream.client.async_client import AsyncClient
    from skillstream.client.client import Client
    from skillstream.client.execution import Execution
else:
    _MODULES = {"AsyncClient": "async_client", "Client": "client", "Execution": "execution"}

    def __getattr__(name: str) -> type:
        """The client is imported on first use, which `skillstream --help` never comes to."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.client.{_MODULES[name]}"), name)
