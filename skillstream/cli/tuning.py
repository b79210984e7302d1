"""Settings for a process that handles one large batch after another."""

import ctypes
import os
import platform

MAPPED_FROM_BYTES = 32 * 1024**2
KEPT_BYTES = 256 * 1024**2
POLARS_ALLOCATOR = "dirty_decay_ms:5000,oversize_threshold:0"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """By default each batch's memory goes back to the system, and is faulted in again for the next.

    That takes a third of a worker's CPU. Call this before Polars is imported.
    """
    os.environ.setdefault("_RJEM_MALLOC_CONF", POLARS_ALLOCATOR)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, MAPPED_FROM_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, KEPT_BYTES)
