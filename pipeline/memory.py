"""Gives freed memory back to the system.

Allocators keep what a program frees, for its later use. Arrow has its own, and glibc has one for each thread, so
what one stage frees is mostly of no use to the next, and a night would hold the sum of its stages' peaks.
"""

import ctypes
import platform

import pyarrow as pa

IS_GLIBC = platform.libc_ver()[0] == "glibc"
LARGE_BYTES = 4 << 20

# The numbers of glibc's settings, from malloc.h
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def release_freed_memory() -> None:
    """Give back what has been freed so far."""
    pa.default_memory_pool().release_unused()
    if IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def release_large_blocks_when_freed() -> None:
    """Stop glibc from keeping up to 64 MB for each thread. This lasts for the process, so only the flow calls it."""
    if IS_GLIBC:
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, LARGE_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * LARGE_BYTES)
